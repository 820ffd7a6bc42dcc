#pragma once

// The native side of a port.

#include <pthread.h>
#include <stdio.h>

#include <tessera/runtime/tessera.h>

typedef struct Stream {
  pthread_mutex_t mutex;  // taken only while blocking
  FILE* file;             // null once it is closed
  bool is_output;
  bool is_standard;
  bool is_text;  // a string port, whose bytes are in `text`
  unsigned line;
  char* name;
  char* text;
  size_t text_length;
  size_t reported_bytes;
  struct Stream *previous, *next;  // among those that are to be flushed at exit
} Stream;

/// Standard input, output or error.
Stream* standard_stream(int number);

/// These three give null, and set errno, if they fail. Their texts must not lie in the heap. When
/// the process has too many files open, the first has the unreachable ports closed and tries again.
Stream* open_file_stream(tessera_thread* thread, const char* path, bool is_output);
Stream* open_input_text(tessera_thread* thread, const char* text, size_t length);
Stream* open_output_text(tessera_thread* thread);

/// Between these two the thread is blocking, and has the stream to itself.
void lock_stream(tessera_thread* thread, Stream* stream);
void unlock_stream(tessera_thread* thread, Stream* stream);

/// False, with errno set, if output was lost. Closing twice does no harm.
bool close_stream(tessera_thread* thread, Stream* stream);
void free_stream(tessera_thread* thread, Stream* stream);
