#pragma once

#include <tessera/regions/errors.hpp>
#include <tessera/regions/region_table.hpp>

namespace tessera::internals {

/// Decides when a heap is out of memory. A heap in which collection after collection frees almost
/// nothing counts as out of memory too: the program would otherwise crawl on without end.
class Exhaustion {
 public:
  static bool is_nearly_full(std::size_t free_bytes, std::size_t heap_bytes) {
    return free_bytes * 100 < heap_bytes * kFruitlessPercent;
  }

  /// Notes what a collection of the whole heap left for the program to use.
  void after_collection(std::size_t free_bytes, std::size_t heap_bytes) {
    fruitless_ = is_nearly_full(free_bytes, heap_bytes) ? fruitless_ + 1 : 0;
  }

  unsigned fruitless_collections() const { return fruitless_; }
  bool is_hopeless() const { return fruitless_ >= kMostFruitless; }

  /// The error for a request that a full collection could not meet. The count starts again.
  OutOfMemory error(const RegionTable& regions, std::size_t requested, std::size_t live_bytes,
                    std::string_view note = {});

 private:
  static constexpr unsigned kFruitlessPercent = 2;
  static constexpr unsigned kMostFruitless = 8;

  unsigned fruitless_ = 0;
};

}  // namespace tessera::internals
