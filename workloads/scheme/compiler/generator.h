#pragma once

// From trees to instructions.
//
// Each expression is generated with a `top`: the registers below it are in use, and the rest are
// its own. Its target may be `top` or any register below, so it writes that as its very last step.

#include <tessera/workloads/scheme/compiler/tree.h>

typedef struct Capture {
  Variable* variable;
  struct Capture* next;
} Capture;

struct Function {
  Compiler* k;
  const Variable* self;  // the variable that its own closure is bound to, if any
  Capture* captures;
  size_t closure;  // the register; the link is in the next
  size_t frame_size;
  size_t name_cell;
};

/// In place of a target: return the value.
#define TO_CALLER SIZE_MAX

/// Jumps that wait for their destination, linked through their `k`. Zero is none.
typedef size_t Jumps;

// emitter.c
size_t emit(Function* f, Operation operation, size_t a, size_t b, size_t c, int64_t k);
void emit_jump(Function* f, Jumps* jumps, Operation operation, bool when, size_t b, size_t c);
void land(Function* f, Jumps jumps);
/// Notes that the frame must have this register.
size_t claim(Function* f, size_t reg);
size_t new_cell(Compiler* k, Value value);
/// Whether a global means the library's, and its cell.
bool is_librarys(const Node* global);
size_t cell_of(Compiler* k, const Node* global);

// generator.c
/// Gives where the program's code starts.
size_t generate_program(Compiler* k, Node* library, Node* forms);
void generate(Function* f, Node* node, size_t target, size_t top);
/// Puts a node and those after it in the registers from `top`. Gives the new top.
size_t generate_in_a_row(Function* f, Node* first, size_t top);
/// Gives the register that has the value, and raises `top` if that is a new one.
size_t operand(Function* f, Node* node, size_t* top);
/// Jumps if the truth of the value equals `when`.
void branch(Function* f, Node* node, bool when, Jumps* jumps, size_t top);
/// Where an instruction should put a value that is then delivered.
size_t home(Function* f, size_t target, size_t top);
void deliver(Function* f, size_t reg, size_t target);

// call_generator.c
void define_built_ins(Compiler* k);
void generate_call(Function* f, Node* call, size_t target, size_t top);
/// False, having done nothing, unless the call is of a predicate that has an instruction.
bool branch_on_call(Function* f, Node* call, bool when, Jumps* jumps, size_t top);
