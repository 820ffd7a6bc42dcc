#pragma once

// A small Scheme, written on Tessera's C API alone. docs/scheme.md describes the language.
//
// reader.c makes data of the text, compiler/ makes instructions of the data, and interpreter.c runs
// them. Procedures that may run for long are in library/, in Scheme, where each call is a poll.

#include <tessera/runtime/tessera.h>

// NOLINTBEGIN(modernize-*): this is C

#ifdef __cplusplus
extern "C" {
#endif

typedef struct SchemeProgram SchemeProgram;

typedef struct SchemeSource {
  const char* name;
  const char* text;
  size_t length;
} SchemeSource;

/// An error that nothing handles, in any thread, ends the whole program, as does `exit`.
typedef enum SchemeEndingKind {
  SCHEME_RUNNING,
  SCHEME_EXITED,
  SCHEME_FAILED,
  SCHEME_OUT_OF_MEMORY,
} SchemeEndingKind;

typedef struct SchemeEnding {
  SchemeEndingKind kind;
  int exit_status;
  char message[1024];
} SchemeEnding;

typedef struct SchemeHost {
  const char* const* arguments;  // for `command-line`; they must outlast the program
  size_t argument_count;
  void (*on_ending)(const SchemeEnding* ending);  // or null; it runs on the thread that ends it
} SchemeHost;

/// Reads and compiles the source. Null only if malloc fails: any other failure ends the program.
SchemeProgram* scheme_compile(tessera_thread* thread, SchemeSource source, SchemeHost host);

/// These give the value of the last form or of the call, or TESSERA_NULL if the program has ended.
/// Any attached threads may call procedures at once. The argument has 30 bits at most.
tessera_ref scheme_run(SchemeProgram* program, tessera_thread* thread);
tessera_ref scheme_call(SchemeProgram* program, tessera_thread* thread, tessera_ref procedure,
                        int32_t argument);

/// The low bits of an exact integer. Zero for any other value.
uint64_t scheme_bits_of(tessera_ref value);

SchemeEnding scheme_ending(SchemeProgram* program);
bool scheme_has_threads(SchemeProgram* program);

/// Ends the program, and waits until each of its threads has finished or has come to a wait.
void scheme_destroy(SchemeProgram* program, tessera_thread* thread);

/// Writes out what the process's ports have buffered. False, with a message on standard error, if
/// any output has been lost.
bool scheme_flush_ports(void);

#ifdef __cplusplus
}
#endif

// NOLINTEND(modernize-*)
