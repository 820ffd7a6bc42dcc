#pragma once

// The compiler makes a tree of each top-level form, and then instructions of the trees. It reads
// all its sources first and never allocates in the heap, so it may hold values that are no roots.

#include <tessera/workloads/scheme/context.h>

/// Compiles the library and the source into the context's program. A failure ends the program.
void compile(Context* c, SchemeSource source);
