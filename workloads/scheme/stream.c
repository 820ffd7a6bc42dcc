#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <tessera/workloads/scheme/scheme.h>
#include <tessera/workloads/scheme/stream.h>

/// The head of a ring of every stream. Its mutex comes before theirs.
static Stream all = {PTHREAD_MUTEX_INITIALIZER, .previous = &all, .next = &all};
static bool has_lost_output;
static Stream standard[3];

static void enrol(Stream* stream) {
  pthread_mutex_lock(&all.mutex);
  stream->previous = &all;
  stream->next = all.next;
  stream->next->previous = all.next = stream;
  pthread_mutex_unlock(&all.mutex);
}

static void open_standard_streams(void) {
  FILE* const files[] = {stdin, stdout, stderr};
  char* const names[] = {"standard input", "standard output", "standard error"};
  for (int n = 0; n < 3; ++n) {
    standard[n] = (Stream){PTHREAD_MUTEX_INITIALIZER, files[n],  .is_output = n != 0,
                           .is_standard = true,       .line = 1, .name = names[n]};
    enrol(&standard[n]);
  }
}

Stream* standard_stream(int number) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, open_standard_streams);
  return &standard[number];
}

static Stream* new_stream(const char* name, bool is_output, bool is_text) {
  Stream* const stream = malloc(sizeof *stream);
  if (stream == NULL) return NULL;
  *stream = (Stream){PTHREAD_MUTEX_INITIALIZER, .is_output = is_output, .is_text = is_text,
                     .line = 1, .name = strdup(name)};
  if (stream->name != NULL) return stream;
  free(stream);
  return NULL;
}

static void discard(Stream* stream) {
  free(stream->text);
  free(stream->name);
  free(stream);
}

// A port is a few bytes in the heap and some thousands outside it, so the heap is told of those.
static Stream* opened(tessera_thread* thread, Stream* stream) {
  if (stream->file == NULL) {
    discard(stream);
    return NULL;
  }
  tessera_enter_blocking(thread);
  enrol(stream);
  tessera_leave_blocking(thread);
  stream->reported_bytes = sizeof *stream + BUFSIZ + stream->text_length;
  tessera_add_external_memory(thread, stream->reported_bytes);
  return stream;
}

Stream* open_file_stream(tessera_thread* thread, const char* path, bool is_output) {
  Stream* const stream = new_stream(path, is_output, false);
  if (stream == NULL) return NULL;
  const tessera_collection remedies[] = {TESSERA_COLLECT_YOUNG, TESSERA_COLLECT_FULL};
  for (size_t tried = 0;; ++tried) {
    tessera_enter_blocking(thread);
    stream->file = fopen(path, is_output ? "we" : "re");
    tessera_leave_blocking(thread);
    if (stream->file != NULL || errno != EMFILE || tried == 2) return opened(thread, stream);
    tessera_collect(thread, remedies[tried]);
    tessera_wait_for_finalizers(thread, TESSERA_FOREVER);
  }
}

Stream* open_input_text(tessera_thread* thread, const char* text, size_t length) {
  Stream* const stream = new_stream("a string", false, true);
  if (stream == NULL) return NULL;
  stream->text = malloc(length + 1);
  stream->text_length = length;
  if (stream->text != NULL)
    stream->file = fmemopen(memcpy(stream->text, text, length), length, "r");
  return opened(thread, stream);
}

Stream* open_output_text(tessera_thread* thread) {
  Stream* const stream = new_stream("a string", true, true);
  if (stream == NULL) return NULL;
  stream->file = open_memstream(&stream->text, &stream->text_length);
  return opened(thread, stream);
}

void lock_stream(tessera_thread* thread, Stream* stream) {
  tessera_enter_blocking(thread);
  pthread_mutex_lock(&stream->mutex);
}

void unlock_stream(tessera_thread* thread, Stream* stream) {
  pthread_mutex_unlock(&stream->mutex);
  tessera_leave_blocking(thread);
}

static bool close_file(Stream* stream) {
  FILE* const file = stream->file;
  if (file == NULL) return true;
  if (stream->is_standard) return !stream->is_output || fflush(file) == 0;
  stream->file = NULL;
  return fclose(file) == 0 || !stream->is_output;
}

bool close_stream(tessera_thread* thread, Stream* stream) {
  lock_stream(thread, stream);
  const bool is_whole = close_file(stream);
  unlock_stream(thread, stream);
  return is_whole;
}

/// With the ring's mutex.
static void report_loss(const Stream* stream) {
  fprintf(stderr, "cannot write %s: %m\n", stream->name);
  has_lost_output = true;
}

void free_stream(tessera_thread* thread, Stream* stream) {
  if (stream == NULL) return;
  tessera_enter_blocking(thread);
  pthread_mutex_lock(&all.mutex);
  if (!close_file(stream)) report_loss(stream);
  stream->previous->next = stream->next;
  stream->next->previous = stream->previous;
  pthread_mutex_unlock(&all.mutex);
  tessera_leave_blocking(thread);
  tessera_remove_external_memory(tessera_heap_of(thread), stream->reported_bytes);
  discard(stream);
}

bool scheme_flush_ports(void) {
  pthread_mutex_lock(&all.mutex);
  for (Stream* stream = all.next; stream != &all; stream = stream->next) {
    if (!stream->is_output) continue;
    pthread_mutex_lock(&stream->mutex);
    if (stream->file != NULL && fflush(stream->file) != 0) report_loss(stream);
    pthread_mutex_unlock(&stream->mutex);
  }
  const bool is_whole = !has_lost_output;
  pthread_mutex_unlock(&all.mutex);
  return is_whole;
}
