#include <cxxabi.h>

#include <tessera/runtime/threads/process_exit.hpp>

namespace tessera::internals {
namespace {

constinit thread_local bool is_ending = false;

// `exit` destroys the calling thread's own objects before any static one.
struct EndWatcher {
  ~EndWatcher() { is_ending = true; }
};

}  // namespace

void watch_for_thread_end() {
  if (is_ending) return;  // the watcher has been destroyed
  [[maybe_unused]] static thread_local const EndWatcher watcher;
}

// A handler given to `atexit` can never be taken back, so each heap would leak one. The C++ ABI
// files handlers under a key, and runs and forgets those of one key on request.
ExitWatch::ExitWatch() {
  abi::__cxa_atexit(
      [](void* watch) { is_ending |= !static_cast<ExitWatch*>(watch)->is_withdrawn_; }, this, this);
}

ExitWatch::~ExitWatch() {
  is_withdrawn_ = true;
  abi::__cxa_finalize(this);
}

bool is_thread_ending() { return is_ending; }

}  // namespace tessera::internals
