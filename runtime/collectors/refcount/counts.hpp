#pragma once

#include <mutex>
#include <unordered_map>

#include <tessera/regions/mark_bitmap.hpp>
#include <tessera/regions/object/object.hpp>
#include <tessera/runtime/collectors/toolkit/workers/team.hpp>

namespace tessera::internals::refcount {

/// Each object's count of references. It is in the header, and a table has the excess of the few
/// that are too high for that, so no count ever sticks. Workers may raise counts at the same time,
/// or lower them, but not both.
class Counts {
 public:
  explicit Counts(RegionTable& regions)
      : geometry_{regions.geometry()}, counted_{regions.reserved(), regions.table_backing()} {}

  /// Sequentially consistent, like the changes: see WaitingEphemerons.
  static bool is_zero(Address object) {
    return std::atomic_ref{header_at(object)}.load().count() == 0;
  }

  /// True if the count was zero.
  bool raise(Address object) {
    Header header = load_header(object);
    do {
      if (header.count() == Header::kMaxCount) [[unlikely]] {
        add_excess(object);
        return false;
      }
    } while (!replace(object, header, header.count() + 1));
    if (header.count() != 0) return false;
    counted_.mark(object);
    return true;
  }

  /// True if the count is now zero.
  bool lower(Address object) {
    Header header = load_header(object);
    if (header.count() == Header::kMaxCount && take_excess(object)) [[unlikely]]
      return false;
    while (!replace(object, header, header.count() - 1)) {
    }
    if (header.count() != 1) return false;
    counted_.unmark(object);
    return true;
  }

  /// Marks the objects whose count is not zero.
  const MarkBitmap& counted() const { return counted_; }

  /// The bytes of those objects in each region. Whoever changes counts keeps it up.
  PerRegion<std::size_t>& live_bytes() { return live_bytes_; }

  /// Sets every count to zero.
  void clear(const Team& team) {
    team.for_each("clear_counts", geometry_.count(), [&](unsigned, RegionIndex region) {
      if (std::exchange(live_bytes_[region], 0) == 0) return;
      const Range bounds = geometry_.bounds(region);
      counted_.for_each_marked(bounds, [](Address object) {
        __builtin_prefetch(pointer_to(object + 1_KiB), 1);
        header_at(object) = header_at(object).with_count(0);
      });
      counted_.clear(bounds);
    });
    for (Excess& excess : excess_) excess.counts.clear();
  }

 private:
  static bool replace(Address object, Header& seen, unsigned count) {
    return std::atomic_ref{header_at(object)}.compare_exchange_weak(seen, seen.with_count(count));
  }

  void add_excess(Address object) {
    Excess& excess = excess_for(object);
    const std::scoped_lock lock{excess.mutex};
    ++excess.counts[object];
  }

  bool take_excess(Address object) {
    Excess& excess = excess_for(object);
    const std::scoped_lock lock{excess.mutex};
    const auto found = excess.counts.find(object);
    if (found == excess.counts.end()) return false;
    if (--found->second == 0) excess.counts.erase(found);
    return true;
  }

  struct alignas(kCacheLine) Excess {
    std::mutex mutex;
    std::unordered_map<Address, std::size_t> counts;
  };

  Excess& excess_for(Address object) { return excess_[object / kAlignment % excess_.size()]; }

  const RegionGeometry geometry_;
  MarkBitmap counted_;
  PerRegion<std::size_t> live_bytes_{geometry_};
  std::array<Excess, 61> excess_;
};

}  // namespace tessera::internals::refcount
