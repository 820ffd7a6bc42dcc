#pragma once

// What one thread has while it runs Scheme, how it allocates, and how it fails.

#include <setjmp.h>

#include <tessera/workloads/scheme/program.h>

typedef struct Buffer {
  char* bytes;
  size_t length, capacity;
} Buffer;

/// False if malloc fails. The bytes always end with a zero, which the length leaves out.
bool append_bytes(Buffer* buffer, const char* bytes, size_t length);

/// What a longjmp to `escape` means.
enum { ERROR_RAISED = 1, PROGRAM_ENDED };

typedef struct Context {
  SchemeProgram* program;
  tessera_thread* thread;

  /// A scanner makes roots of the stack below `top`, and of the values that follow.
  Value *stack, *top, *stack_end;
  Value* active;          // the frame that was running when `top` was set
  Value* lowest_written;  // since the last scan: no frame below this has run
  Value dynamic_state;    // the library's handlers and pending exits
  Value irritant;
  Value* monitors;  // those that it holds
  size_t monitor_count, monitor_capacity;
  tessera_scanner* scanner;

  /// Brought up to date whenever the interpreter calls out.
  Value* frame;
  const Instruction* next;
  const char* who;
  const Instruction* call_site;  // while a call is checked, since a tail call leaves no other trace

  jmp_buf escape;
  char message[512];
  Buffer buffer;  // for a primitive's own use
} Context;

/// If opening fails, the program has ended. It must be closed in either case.
bool open_context(Context* c, SchemeProgram* program, tessera_thread* thread);
void close_context(Context* c);

/// Makes room for `slots` from the frame up, which may move the stack.
void grow_stack(Context* c, size_t slots);

/// A frame that has been returned to may be written from now on.
INLINE void note_return(Context* c, Value* frame) {
  if (UNLIKELY(frame < c->lowest_written)) c->lowest_written = frame;
}

/// Makes a malloc'd array hold one more than `count`.
void* with_room(Context* c, void* array, size_t count, size_t* capacity, size_t element_size);

/// An error that the program can handle. `irritant` may be TESSERA_NULL.
_Noreturn void raise_error(Context* c, Value irritant, const char* format, ...)
    __attribute__((format(printf, 3, 4)));
/// Says that `c->who` was given the value, and needs something else.
_Noreturn void refuse(Context* c, Value given, const char* needed);

/// These end the program. out_of_memory is for any failure of the runtime or of malloc.
_Noreturn void abandon(Context* c, SchemeEndingKind kind, int exit_status, const char* message);
_Noreturn void out_of_memory(Context* c);
void end_for_lack_of_memory(SchemeProgram* program);

/// Each of the rest may collect, and keeps its own arguments safe.
INLINE Value made(Context* c, Value object) {
  if (UNLIKELY(object == TESSERA_NULL)) out_of_memory(c);
  return object;
}

INLINE Value cons(Context* c, Value first, Value rest) {
  return made(c, tessera_new_with(c->thread, types.pair, (Value[]){first, rest}, 2));
}

Value new_integer(Context* c, int64_t n);
Value new_real(Context* c, double x);
/// The text must not lie in the heap.
Value new_string(Context* c, const char* text, size_t length);
/// The values must be roots.
Value new_array_of(Context* c, tessera_array_type type, const Value* values, size_t count);
Value new_list_of(Context* c, const Value* values, size_t count);
Value joined_bytes(Context* c, tessera_array_type type, const Value* parts, size_t count);
