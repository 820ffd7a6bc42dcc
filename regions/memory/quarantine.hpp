#pragma once

#include <tessera/regions/region.hpp>

namespace tessera::internals {

/// The checked build's watch on freed regions, for a program that keeps a C++ reference or a
/// `tessera_ref` across a collection. Such a program reads only scribbles, and what it writes is
/// reported when the region is next used.
///
/// The stale access mostly comes right after the collection, and by then Eden would be using the
/// same region again. So a region *rests* until a few others have been taken.
class Quarantine : detail::NonCopyable {
 public:
  explicit Quarantine(const RegionGeometry& geometry) : geometry_{geometry} {}
  ~Quarantine();

  /// This one and the next two are for the thread that has the sole right to the regions. The
  /// objects have just been scribbled on.
  void admit(Range objects);

  /// Ends the process if anything has been written there since.
  void discharge(RegionIndex region);

  /// For a region that the collector itself has written.
  void forget(RegionIndex region) { entries_[region].bytes = {}; }

  void count_taking() { takings_.fetch_add(1, std::memory_order_relaxed); }
  bool is_resting(RegionIndex region) const {
    return entries_[region].rests_until.load(std::memory_order_relaxed) >
           takings_.load(std::memory_order_relaxed);
  }

 private:
  struct Entry {
    Range bytes;
    std::atomic<std::size_t> rests_until = 0;
  };

  RegionGeometry geometry_;
  PerRegion<Entry> entries_{geometry_};
  std::atomic<std::size_t> takings_ = 0;
};

}  // namespace tessera::internals
