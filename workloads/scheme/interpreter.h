#pragma once

#include <tessera/workloads/scheme/context.h>

/// Closures and links hold an instruction's place as a small integer, which the collector skips.
INLINE Value code_address(size_t index) {
  return tessera_from_int((tessera_int)(index * sizeof(Instruction)));
}

INLINE const Instruction* instruction_at(const Instruction* code, Value address) {
  return (const Instruction*)((const char*)code + (address >> 1));
}

/// Calls the procedure with a few arguments. TESSERA_NULL if the program has ended.
Value interpret(Context* c, Value procedure, const Value* arguments, size_t count);

/// The interpreter's rare paths, in calls.c. Each leaves `frame` and `next` for it to go on from.
/// The first has its arguments at the frame.
void call_slowly(Context* c, Value procedure, size_t count, Value link);
void apply_to_list(Context* c, Value procedure, Value list, Value link);
Value capture_continuation(Context* c, Value link);
void resume_continuation(Context* c, Value continuation, Value result);

/// Such as "file.scm:12: in name", for the innermost procedure that is not the library's. It can
/// add which of the library's that one had called.
void describe_place(const Context* c, bool names_library, char* text, size_t size);
