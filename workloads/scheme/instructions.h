#pragma once

// A procedure's registers are a window on its thread's stack:
//
//     parameters | its own closure | the link to return by | variables and temporaries
//
// Registers are given out like a stack, so those below some `top` are all that is alive, and all of
// them hold values. An instruction that may collect says where that top is.

#include <stdint.h>

// `a` is the register for the result and `b` and `c` are the operands, unless this says otherwise.
#define OPERATIONS(X)                                                                      \
  X(move)                                                                                  \
  X(move_two)  /* b and c, to a and the next */                                            \
  X(immediate) /* the value is k */                                                        \
  X(cell)      /* global or constant k */                                                  \
  X(set_cell)                                                                              \
  X(captured) /* element k of the closure in b */                                          \
  X(box)      /* top k */                                                                  \
  X(unbox)                                                                                 \
  X(set_box)                                                                               \
  X(closure)     /* of the c registers from b, which is the top */                         \
  X(jump)        /* by k */                                                                \
  X(loop)        /* the same with a poll; top b */                                         \
  X(if_is)       /* each `if` jumps by k if its answer equals a; here c is the value */    \
  X(if_equal_to) /* likewise, for a fixnum */                                              \
  X(if_tag)      /* here c is the tag */                                                   \
  X(if_pair)                                                                               \
  X(if_number)                                                                             \
  X(if_same)                                                                               \
  X(if_equal)                                                                              \
  X(if_less)                                                                               \
  X(if_at_most)                                                                            \
  X(car)                                                                                   \
  X(cdr)                                                                                   \
  X(cons) /* top k, as for the next three */                                               \
  X(add)                                                                                   \
  X(subtract)                                                                              \
  X(multiply)                                                                              \
  X(add_immediate) /* b plus the number k; top c */                                        \
  X(vector_ref)                                                                            \
  X(vector_at)  /* here c is the index */                                                  \
  X(record_ref) /* field k of b, whose type must be c */                                   \
  X(primitive)  /* k, with the c registers from b */                                       \
  X(call)       /* b arguments from a, and then the procedure; the result replaces them */ \
  X(call_cell)  /* the procedure is global k */                                            \
  X(tail_call)  /* likewise, with the link in c */                                         \
  X(tail_call_cell)                                                                        \
  X(return)  /* b, by the link in c */                                                     \
  X(apply)   /* a tail call of b with the list c, by the link in k; top a */               \
  X(capture) /* the continuation of this procedure, whose link is in c; top k */           \
  X(resume)  /* returns c to the continuation b */

typedef enum Operation {
#define AS_ENUMERATOR(name) OP_##name,
  OPERATIONS(AS_ENUMERATOR)
#undef AS_ENUMERATOR
      OP_halt,
  OP_entry,  // heads a procedure and never runs: it has `a` registers and needs `c` arguments
} Operation;

/// An entry's `b` is its `c` again, or else this, if it takes any more as a list.
enum { ANY_COUNT = UINT16_MAX };

typedef struct Instruction {
  uint16_t operation, a, b, c;
  int32_t k;
} Instruction;

/// The code begins with a call that never runs, and the halt that it would return to.
enum { HALT_INDEX = 1 };
