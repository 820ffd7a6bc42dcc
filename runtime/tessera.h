#pragma once

// The one header that a C program needs. docs/embedding.md is its manual.
//
// Two rules cover most of it. Only a function that takes the `tessera_thread` may collect, and
// that makes stale every reference and heap address that is not in a root; its own arguments are
// kept safe. And a function that can fail returns a status, or else TESSERA_NULL in place of the
// object that it was to make.

#include <tessera/runtime/c/classes.h>
#include <tessera/runtime/c/heap.h>
#include <tessera/runtime/c/inspection.h>
#include <tessera/runtime/c/monitors.h>
#include <tessera/runtime/c/objects.h>
#include <tessera/runtime/c/references.h>
#include <tessera/runtime/c/roots.h>
