#pragma once

#include <unordered_map>

#include <tessera/runtime/inspection/links.hpp>

namespace tessera::internals {

/// The same objects that a HeapSearch finds, with no paths. It needs two bits for each eight bytes
/// of them, whatever the shape of their graph, so it serves when memory has run out.
class LiveObjects {
 public:
  LiveObjects(World& world, Pause& pause);

  bool contains(Ref ref) const { return is_object(ref) && seen_.is_marked(target_of(ref)); }

  /// In the order of their addresses.
  template <class Visit>
  void for_each(Visit visit) const {
    const RegionGeometry& geometry = world_.regions().geometry();
    for (RegionIndex region = 0; region < geometry.count(); ++region) {
      if (has_objects_[region] != 0) seen_.for_each_marked(geometry.bounds(region), visit);
    }
  }

 private:
  void add(Ref ref);
  void drain();
  void expand(Address object);

  World& world_;
  MarkBitmap seen_{world_.regions().reserved(), {}};
  PerRegion<std::uint8_t> has_objects_{world_.regions().geometry()};

  // A stack of the objects that wait could grow as long as the heap has objects. So they are
  // marks too, and the stack has only each block that has any.
  MarkBitmap waiting_{world_.regions().reserved(), {}};
  std::vector<Word> blocks_;

  bool follows_finalizers_ = false;
  std::vector<Ref> finalizable_;
  std::unordered_multimap<Address, Ref> values_by_key_;  // of ephemerons
};

}  // namespace tessera::internals
