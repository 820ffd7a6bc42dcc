#pragma once

#include <random>

#include <tessera/regions/mark_bitmap.hpp>
#include <tessera/runtime/events/profile.hpp>

namespace tessera::internals::profiler {

/// The sizes and lifetimes of a program's objects, which must not move.
///
/// No death is ever timed. Each trace finds objects of every age, and so adds to the share that is
/// alive at each. That gives ages far finer than the distance between traces.
class Demography {
 public:
  /// Takes in new objects, in the order of their births. The range must be walkable.
  void add_objects(Range objects);

  void after_marking(const MarkBitmap& marks);

  /// All but the live bytes and the stores.
  Profile profile() const;

 private:
  /// An object that stands for `weight` bytes. Following every one would take more memory than the
  /// heap does.
  struct Sample {
    Address object = 0;
    std::size_t birth = 0;
    std::size_t size = 0;
    std::size_t weight = 0;
  };

  void add_object(Address object, std::size_t size);

  Profile totals_;
  std::array<SizeClass, 64> sizes_{};
  std::vector<Sample> samples_;
  std::minstd_rand random_{1};

  // By age class, in bytes. A trace counts in proportion to what was allocated since the last.
  std::vector<double> seen_;
  std::vector<double> alive_;
  std::size_t clock_at_last_trace_ = 0;
};

}  // namespace tessera::internals::profiler
