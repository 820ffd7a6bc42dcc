#pragma once

#include <pthread.h>

#include <tessera/workloads/scheme/instructions.h>
#include <tessera/workloads/scheme/scheme.h>
#include <tessera/workloads/scheme/value.h>

/// Where an instruction came from.
typedef struct Place {
  uint32_t line;       // of its top-level form, or zero in the library
  uint32_t name_cell;  // of its procedure, or zero
  uint16_t link;       // the register
} Place;

/// The tables do not change size once the program is compiled.
struct SchemeProgram {
  Instruction* code;
  Place* places;
  size_t code_count, code_capacity, place_capacity;
  size_t largest_frame;

  /// Constants and globals, which a scanner makes roots. A global's name is in the cell after it.
  Value* cells;
  size_t cell_count, cell_capacity;
  tessera_scanner* scanner;
  size_t entry;       // of the top-level forms
  size_t error_cell;  // the library's procedure that raises a primitive's error

  char* name;
  SchemeHost host;
  tessera_heap* heap;

  pthread_mutex_t mutex;  // for the rest; it is never held across a call that may collect
  pthread_cond_t thread_ended;
  size_t threads;
  SchemeEnding ending;
};

/// The first ending counts.
void end_program(SchemeProgram* program, const SchemeEnding* ending);

/// Runs a procedure on a stack of its own. TESSERA_NULL if the program has ended.
Value call_in_new_context(SchemeProgram* program, tessera_thread* thread, Value procedure,
                          const Value* arguments, size_t count);
