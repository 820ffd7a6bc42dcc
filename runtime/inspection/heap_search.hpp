#pragma once

#include <deque>
#include <unordered_map>

#include <tessera/runtime/inspection/inspection.hpp>
#include <tessera/runtime/inspection/links.hpp>

namespace tessera::internals {

/// Finds every live object of a stopped world, breadth first: along strong paths, then soft ones,
/// then from the objects that wait to be finalized. It remembers how it came to each.
class HeapSearch {
 public:
  struct Visit {
    Word object = 0;
    Word slot = 0;         // zero if an instance led to its class
    std::size_t from = 0;  // an earlier visit, or for a root its index among them
    Strength strength = Strength::strong;
    bool is_root = false;
  };

  /// `ignored` is a Local's slot that does not count.
  HeapSearch(World& world, Pause& pause, const Ref* ignored = nullptr);

  const std::deque<Visit>& visits() const { return visits_; }
  std::optional<RootPath> path_to(Address object) const;

 private:
  struct NamedRoot {
    RootKind kind;
    std::string name;
  };

  void add(const Visit& visit);
  void expand(std::size_t index);
  std::vector<bool>::reference is_seen(Address object);
  std::string field_name(const Visit& visit) const;

  World& world_;
  RegionGeometry geometry_;
  PerRegion<std::vector<bool>> seen_{geometry_};  // empty for a region that it has not come to
  std::vector<NamedRoot> roots_;
  std::deque<Visit> visits_;
  Strength strength_ = Strength::strong;
  std::array<std::vector<Visit>, 3> weaker_;               // by their strength
  std::unordered_multimap<Address, Visit> values_by_key_;  // of ephemerons
};

}  // namespace tessera::internals
