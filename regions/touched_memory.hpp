#pragma once

#include <atomic>
#include <span>
#include <vector>

#include <tessera/regions/region.hpp>

namespace tessera {

/// Knows which parts of a heap have pages behind them, and gives those back. It counts in chunks of
/// one huge page, or of one region if that is larger.
class TouchedMemory {
 public:
  TouchedMemory(const RegionGeometry& geometry, Range reserved);

  /// A table with a fixed share of itself for each byte of `reserved`, in which zero is right for
  /// free memory. It must last for as long as anybody discards.
  void add_side_table(std::span<std::byte> table) { side_tables_.push_back(table); }

  std::size_t chunks() const { return is_touched_.size(); }
  Range bounds(std::size_t chunk) const;
  bool is_touched(std::size_t chunk) const {
    return is_touched_[chunk].load(std::memory_order_relaxed);
  }
  std::size_t chunk_of(RegionIndex region) const {
    return region * geometry_.region_size() / chunk_size_;
  }
  std::size_t bytes() const { return touched_.load(std::memory_order_relaxed) * chunk_size_; }

  /// The caller of the first holds the region, and that of the second all regions of the chunk.
  void touch(RegionIndex region);
  void discard(std::size_t chunk);

 private:
  RegionGeometry geometry_;
  Range reserved_;
  std::size_t chunk_size_;
  std::vector<std::atomic<bool>> is_touched_;
  std::atomic<std::size_t> touched_ = 0;
  std::vector<std::span<std::byte>> side_tables_;
};

}  // namespace tessera
