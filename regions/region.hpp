#pragma once

#include <array>
#include <bit>
#include <numeric>
#include <string_view>
#include <vector>

#include <tessera/regions/object/address.hpp>

namespace tessera::internals {

using RegionIndex = std::size_t;

enum class RegionKind : std::uint8_t { free, eden, survivor, old, humongous };

inline constexpr std::array<std::string_view, 5> kRegionKindNames{"free", "eden", "survivor", "old",
                                                                  "humongous"};

struct RegionCounts {
  std::array<std::size_t, kRegionKindNames.size()> by_kind{};

  std::size_t operator[](RegionKind kind) const { return by_kind[static_cast<std::size_t>(kind)]; }
  std::size_t total() const { return std::reduce(by_kind.begin(), by_kind.end()); }
  std::size_t used() const { return total() - (*this)[RegionKind::free]; }
};

/// On a line of its own, since the cores that allocate move the ends of their regions.
struct alignas(kCacheLine) Region {
  RegionKind kind = RegionKind::free;

  /// The objects in use. Every region of a humongous object holds that object's whole range.
  Range objects;

  bool is_young() const { return kind == RegionKind::eden || kind == RegionKind::survivor; }
};

/// How a heap's addresses divide into regions, each of which is aligned to its size.
class RegionGeometry {
 public:
  static constexpr std::size_t kMinRegionSize = 64_KiB;
  static constexpr std::size_t kMaxRegionSize = 64_MiB;

  RegionGeometry(Address start, std::size_t count, std::size_t region_size)
      : start_{start},
        count_{count},
        shift_{static_cast<unsigned>(std::countr_zero(region_size))} {}

  std::size_t count() const { return count_; }
  std::size_t region_size() const { return std::size_t{1} << shift_; }
  Range range() const { return {start_, start_of(count_)}; }

  RegionIndex index_of(Address address) const { return (address - start_) >> shift_; }
  Address start_of(RegionIndex index) const { return start_ + (index << shift_); }
  Range bounds(RegionIndex index) const { return {start_of(index), start_of(index + 1)}; }

  /// Leaves room for the first header.
  Address first_object(RegionIndex index) const { return start_of(index) + kAlignment; }

  bool is_humongous(std::size_t object_size) const { return object_size >= region_size() / 2; }
  std::size_t regions_for(std::size_t object_size) const {
    return divide_up(object_size + kAlignment, region_size());
  }

 private:
  Address start_;
  std::size_t count_;
  unsigned shift_;
};

/// A PerRegion table by value, so that a hot loop does not go through a pointer to reach it.
template <class T>
class RegionView {
 public:
  RegionView(T* values, const RegionGeometry& geometry)
      : biased_{reinterpret_cast<std::uintptr_t>(values) -
                geometry.range().begin / geometry.region_size() * sizeof(T)},
        shift_{static_cast<unsigned>(std::countr_zero(geometry.region_size()))} {}

  T& of(Address address) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the bias saves a subtraction for every reference
    return *reinterpret_cast<T*>(biased_ + (address >> shift_) * sizeof(T));
  }

 private:
  std::uintptr_t biased_;
  unsigned shift_;
};

/// A dense side table, so that a hot loop reads a few bytes for a region and not a whole Region.
template <class T>
class PerRegion {
 public:
  explicit PerRegion(const RegionGeometry& geometry)
      : geometry_{geometry}, values_(geometry.count()) {}
  PerRegion(const RegionGeometry& geometry, const T& value)
      : geometry_{geometry}, values_(geometry.count(), value) {}

  T& operator[](RegionIndex index) { return values_[index]; }
  const T& operator[](RegionIndex index) const { return values_[index]; }
  T& of(Address address) { return values_[geometry_.index_of(address)]; }
  const T& of(Address address) const { return values_[geometry_.index_of(address)]; }

  RegionView<const T> view() const { return {values_.data(), geometry_}; }

  auto begin() { return values_.begin(); }
  auto end() { return values_.end(); }

 private:
  RegionGeometry geometry_;
  std::vector<T> values_;
};

}  // namespace tessera::internals
