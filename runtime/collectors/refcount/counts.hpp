#pragma once

#include <mutex>
#include <unordered_map>

#include <tessera/regions/mark_bitmap.hpp>
#include <tessera/regions/object.hpp>
#include <tessera/runtime/collectors/toolkit/toolkit.hpp>

namespace tessera::refcount {

/// Each object's count of references. It is in the header, and a table has the excess of the few
/// that are too high for that, so no count ever sticks. Workers may raise counts at the same time,
/// or lower them, but not both.
class Counts {
 public:
  explicit Counts(Toolkit& toolkit)
      : toolkit_{toolkit}, counted_{toolkit.regions.reserved(), toolkit.regions.table_backing()} {}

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
  void clear(const Team& team);

 private:
  static bool replace(Address object, Header& seen, unsigned count) {
    return std::atomic_ref{header_at(object)}.compare_exchange_weak(seen, seen.with_count(count));
  }

  void add_excess(Address object);
  bool take_excess(Address object);

  struct alignas(kCacheLine) Excess {
    std::mutex mutex;
    std::unordered_map<Address, std::size_t> counts;
  };

  Excess& excess_for(Address object) { return excess_[object / kAlignment % excess_.size()]; }

  Toolkit& toolkit_;
  MarkBitmap counted_;
  PerRegion<std::size_t> live_bytes_{toolkit_.geometry};
  std::array<Excess, 61> excess_;
};

}  // namespace tessera::refcount
