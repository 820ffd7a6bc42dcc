#include <cstdlib>

#include <tessera/runtime/threads/process_exit.hpp>

namespace tessera {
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

void watch_for_exit() {
  [[maybe_unused]] static const int registered = std::atexit([] { is_ending = true; });
}

bool is_thread_ending() { return is_ending; }

}  // namespace tessera
