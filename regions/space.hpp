#pragma once

#include <functional>
#include <limits>

#include <tessera/regions/region_table.hpp>

namespace tessera {

struct MemoryRequest {
  std::size_t needed = 0;  // the size of the object that is waiting
  std::size_t wanted = 0;  // the size of the buffer that its thread would like
  bool starts_old = false;
};

struct SpaceLimits {
  std::size_t bytes = std::numeric_limits<std::size_t>::max();
  std::size_t keep_free = 0;  // regions that must stay free in the heap
};

/// Regions of one kind, handed out in slices to any number of threads. A space reports that it is
/// full, and never starts a collection.
class Space {
 public:
  /// `prepare` runs on each new region before any of it is handed out.
  Space(RegionTable& table, RegionKind kind, std::function<void(RegionIndex)> prepare = {});

  /// Empty if the limits or the heap leave no room. The memory is not zeroed.
  Range take(MemoryRequest request, SpaceLimits limits = {});

  /// Takes back the unused end of a slice, leaving its region walkable.
  void give_back(Range unused);

  /// Hands over every region taken so far, and starts afresh.
  std::vector<RegionIndex> take_regions();

  std::size_t used_bytes() const { return used_bytes_.load(std::memory_order_relaxed); }

  /// Small enough that no humongous object fits in a buffer.
  std::size_t largest_slice() const { return table_.geometry().region_size() / 4; }

 private:
  std::size_t room_in(std::optional<RegionIndex> region) const;

  RegionTable& table_;
  RegionKind kind_;
  std::function<void(RegionIndex)> prepare_;

  std::mutex mutex_;
  std::vector<RegionIndex> regions_;
  // The second region is open so that a large object does not waste the end of the first.
  std::array<std::optional<RegionIndex>, 2> open_;
  std::atomic<std::size_t> used_bytes_ = 0;
};

}  // namespace tessera
