#pragma once

#define GC_THREADS
#define GC_NO_THREAD_REDIRECTS
#include <gc/gc.h>
#include <gc/gc_inline.h>
#include <gc/gc_mark.h>

#include <tessera/runtime/tessera.h>

/// Every call of the collector is made inside one of these, since it may wait for a collection.
class Outside {
 public:
  Outside() { tessera_enter_blocking(nullptr); }
  ~Outside() { tessera_leave_blocking(nullptr); }
  Outside(const Outside&) = delete;
  Outside& operator=(const Outside&) = delete;
};

inline thread_local tessera_thread* own_thread = nullptr;
