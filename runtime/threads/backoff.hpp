#pragma once

#include <chrono>
#include <thread>

namespace tessera::internals {

/// Tells the core that this thread is spinning.
inline void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

/// Waits for another worker: by spinning at first, then by giving up the core, which that worker
/// may need.
class Backoff {
 public:
  void wait() {
    ++rounds_;
    if (rounds_ < 64) {
      for (int i = 0; i < 8; ++i) relax();
    } else if (rounds_ < 512) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds{30});
    }
  }

 private:
  unsigned rounds_ = 0;
};

}  // namespace tessera::internals
