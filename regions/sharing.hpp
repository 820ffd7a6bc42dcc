#pragma once

#include <cstdint>
#include <mutex>

#include <tessera/regions/non_copyable.hpp>

namespace tessera::internals {

/// What one thread has done, to allocate and to store, that threads on other cores can feel. Per
/// MiB allocated, these counts predict how a program scales on a machine that is not at hand.
struct Sharing {
  std::uint64_t locks = 0;
  std::uint64_t atomics = 0;  // read-modify-writes, on cache lines that other cores write too

  Sharing& operator+=(const Sharing& other) {
    locks += other.locks;
    atomics += other.atomics;
    return *this;
  }
};

inline constinit thread_local Sharing thread_sharing;

/// Leaves what a scope does out of the counts: it is the collector's work, and not the program's.
class Uncounted : detail::NonCopyable {
 public:
  Uncounted() = default;
  ~Uncounted() { thread_sharing = before_; }

 private:
  Sharing before_ = thread_sharing;
};

class CountedMutex : public std::mutex {
 public:
  void lock() {
    ++thread_sharing.locks;
    std::mutex::lock();
  }
};

}  // namespace tessera::internals
