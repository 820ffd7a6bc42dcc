#pragma once

#include <deque>

#include <tessera/barriers/counting/store_counts.hpp>
#include <tessera/barriers/write_barrier.hpp>
#include <tessera/regions/region_table.hpp>

namespace tessera::internals {

/// The barrier of a heap that is being profiled. Every slot stays unlogged, so every store comes
/// here, from a program that was compiled as usual. It remembers nothing, and counts them by kind.
class StoreCounter final : public WriteBarrier {
 public:
  explicit StoreCounter(RegionTable& regions)
      : young_{regions.reserved(), regions.table_backing()} {}

  void before_store(ThreadLog& log, Ref& slot, Ref value) override;

  /// Hears of memory that is about to get new objects, from one thread at a time. `clock` is all
  /// that was allocated before it.
  void add_young(Range memory, std::size_t clock);

  /// In a pause, before a sweep: dead objects leave the nursery, or their ageing would later be
  /// taken for that of the objects that get their memory.
  void forget_unmarked(const MarkBitmap& marks);

  StoreCounts counts() const;

 private:
  struct alignas(kCacheLine) Stripe {
    std::array<std::atomic<std::size_t>, kStoreKindNames.size()> counts{};
  };

  struct Birth {
    Range memory;
    std::size_t clock = 0;  // with this memory
  };

  void set_young(Range memory, bool is_young);

  MarkBitmap young_;  // a mark on each word of the nursery
  std::deque<Birth> nursery_;
  std::array<Stripe, 64> stripes_;
};

}  // namespace tessera::internals
