#pragma once

#include <thread>

#include <tessera/runtime/collectors/toolkit/heap_sizing.hpp>

namespace tessera {

/// The thread of a heap that can shrink, or that holds external memory. It gives spare pages back
/// to the system, which takes too long for a pause. When a trace is due and the program is too idle
/// to cause it, it asks for one.
class Shrinker {
 public:
  /// Throws ConfigurationError.
  Shrinker(World& world, HeapSizing& sizing);
  ~Shrinker();
  Shrinker(const Shrinker&) = delete;
  Shrinker& operator=(const Shrinker&) = delete;

 private:
  void run();
  Duration time_to_sleep() const;
  void give_back_pages();

  World& world_;
  HeapSizing& sizing_;
  MutatorState self_{world_, world_.logs(), "shrinker"};
  std::atomic<bool> is_closing_ = false;
  std::jthread thread_;
};

}  // namespace tessera
