#pragma once

// `exit` destroys static objects, a Heap among them, but not the Mutators and roots on any thread's
// stack. That is no mistake of the program's, so a Heap has to know when it is happening.

#include <tessera/regions/non_copyable.hpp>

namespace tessera::internals {

/// Makes sure that this thread will know when it ends. A Heap and a Mutator each call it.
void watch_for_thread_end();

/// The same for any thread that calls `exit`, while this object lasts. It covers the static
/// objects that were made before it, so each heap needs one.
class ExitWatch : detail::NonCopyable {
 public:
  ExitWatch();
  ~ExitWatch();

 private:
  bool is_withdrawn_ = false;
};

/// True once this thread has called `exit`, or has returned from its first function.
bool is_thread_ending();

}  // namespace tessera::internals
