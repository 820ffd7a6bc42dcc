// tessera-scheme: runs a Scheme file.

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <tessera/workloads/scheme/context.h>

enum { FAILED = 1, BAD_USAGE = 2, OUT_OF_MEMORY = 3 };  // as for `tessera`
enum { LARGEST_SOURCE = 64 << 20 };

static const char usage[] =
    "usage: tessera-scheme [--stats] FILE.scm [ARGUMENT...]\n"
    "  --stats  at the end, print the pauses and stalls on standard error\n"
    "The heap takes its options from TESSERA_OPTIONS.\n";

typedef struct Delays {
  size_t count;
  int64_t total, longest;
} Delays;

static pthread_mutex_t delays_mutex = PTHREAD_MUTEX_INITIALIZER;
static Delays pauses, stalls;
static bool wants_stats;

static void count_delay(const tessera_delay* delay, void* unused) {
  (void)unused;
  pthread_mutex_lock(&delays_mutex);
  Delays* const delays = delay->is_pause ? &pauses : &stalls;
  ++delays->count;
  delays->total += delay->duration;
  if (delay->duration > delays->longest) delays->longest = delay->duration;
  pthread_mutex_unlock(&delays_mutex);
}

/// Gives the process's exit status.
static int wind_up(int status) {
  if (!scheme_flush_ports() && status == 0) status = FAILED;
  if (!wants_stats) return status;
  pthread_mutex_lock(&delays_mutex);
  for (const Delays* delays = &pauses; delays != NULL;
       delays = delays == &pauses ? &stalls : NULL) {
    fprintf(stderr, "%s: %zu, in all %.3f ms, longest %.3f ms\n",
            delays == &pauses ? "pauses" : "stalls", delays->count, (double)delays->total / 1e6,
            (double)delays->longest / 1e6);
  }
  pthread_mutex_unlock(&delays_mutex);
  return status;
}

// Other threads may still be running, so nothing is taken down.
static void exit_now(const SchemeEnding* ending) {
  if (ending->kind == SCHEME_EXITED) _exit(wind_up(ending->exit_status));
  const int status = wind_up(ending->kind == SCHEME_FAILED ? FAILED : OUT_OF_MEMORY);
  fprintf(stderr, "%s\n", ending->message);
  _exit(status);
}

static bool read_file(const char* path, Buffer* text) {
  FILE* const file = fopen(path, "re");
  if (file == NULL) return false;
  char block[BUFSIZ];
  size_t length = 0;
  bool is_whole = true;
  do {
    length = fread(block, 1, sizeof block, file);
    if (text->length + length > LARGEST_SOURCE) errno = EFBIG;
    is_whole = text->length + length <= LARGEST_SOURCE && !ferror(file) &&
               append_bytes(text, block, length);
  } while (is_whole && length == sizeof block);
  fclose(file);
  return is_whole;
}

static int run(SchemeSource source, SchemeHost host) {
  tessera_heap* heap = NULL;
  tessera_thread* thread = NULL;
  tessera_listener* listener = NULL;
  if (tessera_heap_create(NULL, &heap) != TESSERA_OK ||
      tessera_add_listener(heap, count_delay, NULL, &listener) != TESSERA_OK ||
      tessera_attach(heap, "main", &thread) != TESSERA_OK) {
    fprintf(stderr, "tessera-scheme: %s\n", tessera_last_message());
    _exit(BAD_USAGE);
  }
  SchemeProgram* const program = scheme_compile(thread, source, host);
  if (program == NULL) exit_now(&(SchemeEnding){SCHEME_OUT_OF_MEMORY, .message = "out of memory"});
  const bool has_ended = scheme_run(program, thread) == TESSERA_NULL;
  tessera_enter_blocking(thread);
  while (has_ended) pause();  // NOLINT(bugprone-infinite-loop): another thread is in exit_now
  if (scheme_has_threads(program)) _exit(wind_up(0));
  tessera_leave_blocking(thread);

  scheme_destroy(program, thread);
  tessera_detach(thread);
  tessera_remove_listener(listener);
  tessera_heap_destroy(heap);
  return wind_up(0);
}

int main(int count, const char** words) {
  wants_stats = count > 1 && strcmp(words[1], "--stats") == 0;
  const int first = wants_stats ? 2 : 1;
  if (count <= first || words[first][0] == '-') {
    const bool wants_help = count > first && strcmp(words[first], "--help") == 0;
    fputs(usage, wants_help ? stdout : stderr);
    return wants_help ? 0 : BAD_USAGE;
  }
  Buffer text = {0};
  int status = BAD_USAGE;
  if (read_file(words[first], &text)) {
    status = run((SchemeSource){words[first], text.bytes, text.length},
                 (SchemeHost){words + first, (size_t)(count - first), exit_now});
  } else {
    fprintf(stderr, "tessera-scheme: cannot read %s: %m\n", words[first]);
  }
  free(text.bytes);
  return status;
}
