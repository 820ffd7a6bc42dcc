#pragma once

#include <tessera/regions/internal_names.hpp>
#include <tessera/runtime/heap.hpp>
#include <tessera/runtime/threads/service_thread.hpp>

namespace tessera::stress {

/// Acts at the runtime's race points, while it lasts. It delays the thread that has come to one,
/// and now and then also fails the next copy, or has a thread of its own ask for a young
/// collection.
class Saboteur : detail::NonCopyable {
 public:
  /// At one race point in `odds`. A process has one Saboteur at most.
  Saboteur(Heap& heap, unsigned odds);
  ~Saboteur();

 private:
  static void at_race_point();

  Heap& heap_;
  std::jthread requester_;
};

}  // namespace tessera::stress
