// Sliding compaction. An object's new address follows from the marks alone, so references can be
// updated in any order and headers stay intact:
//
//   summarize  extend each mark over its object, and note the live bytes before each block
//   plan       give each region its destination; this alone is serial, and touches no object
//   squeeze    update each live object's references and close the gaps within its own region
//   slide      move each region's one solid run to its destination
//
// Moving straight to the destination would save the last step, but a region has to wait for its
// destination to empty, and with little garbage that makes the whole heap one chain. This way only
// the plain memory copy is chained.

#include <tessera/regions/object.hpp>
#include <tessera/regions/race_points.hpp>
#include <tessera/runtime/collectors/toolkit/compaction.hpp>

namespace tessera {
namespace {

constexpr std::size_t kBlockSize = MarkBitmap::kBlockSize;

/// The first `split` live bytes of a region go to `low`, and the rest to `high`. The objects that
/// start in one block stay together.
struct Move {
  std::size_t live = 0;
  std::size_t split = 0;
  Address low = 0;
  Address high = 0;
  bool is_humongous = false;
  bool is_pinned = false;

  Address destination(std::size_t live_before) const {
    return live_before < split ? low + live_before : high + (live_before - split);
  }
};

class Compaction {
 public:
  Compaction(Toolkit& toolkit, const Marker& marker, const HumongousEdge& on_humongous_edge)
      : regions_{toolkit.regions},
        geometry_{toolkit.geometry},
        marks_{toolkit.marks},
        marker_{marker},
        on_humongous_edge_{on_humongous_edge},
        block_offsets_{toolkit.block_offsets} {
    for (const GlobalTable::Cell* pin : toolkit.world.globals().pins()) {
      if (is_object(pin->ref)) moves_.of(target_of(pin->ref)).is_pinned = true;
    }
  }

  void run(const Team& team) {
    const auto each_region = [&](std::string_view phase, auto step) {
      team.for_each(phase, geometry_.count(), [&](unsigned, RegionIndex i) { (this->*step)(i); });
    };
    const RootSet roots = team.pause().roots();
    each_region("summarize", &Compaction::summarize);
    team.pause().phase("plan", [&] { plan(); });
    team.for_each("update_roots", roots.pieces(), [&](unsigned, std::size_t piece) {
      roots.for_each_in(piece, [&](Ref& root) { root = ref_to(new_address(target_of(root))); });
    });
    if (regions_.identities().was_ever_used())
      each_region("move_identities", &Compaction::move_identities);
    each_region("squeeze", &Compaction::squeeze);
    each_region("slide", &Compaction::slide);
    regions_.reset(result_);
    discard_pages(block_offsets_.bytes());
  }

 private:
  std::uint32_t& live_before(Address block) const {
    return block_offsets_.as<std::uint32_t>()[(block - geometry_.range().begin) / kBlockSize];
  }

  /// The marks that an object has within the block where it starts.
  static std::uint64_t extent(Address object, std::size_t size) {
    const std::size_t granules = size / kAlignment;
    return (granules >= 64 ? 0 : MarkBitmap::bit(object) << granules) - MarkBitmap::bit(object);
  }

  bool has_small_objects(RegionIndex index) const {
    return regions_[index].kind != RegionKind::humongous && marker_.live_bytes(index) != 0;
  }

  void summarize(RegionIndex index) {
    identities_[index] = regions_.identities().take(index);
    if (!has_small_objects(index)) return;
    const Range bounds = geometry_.bounds(index);
    std::size_t live = 0;
    for (Address block = bounds.begin; block < bounds.end; block += kBlockSize) {
      live_before(block) = static_cast<std::uint32_t>(live);
      std::uint64_t extents = 0;
      marks_.for_each_marked({block, block + kBlockSize}, [&](Address object) {
        const std::size_t size = size_of(object);
        extents |= extent(object, size);
        live += size;
      });
      marks_.word(block) = extents;
    }
    moves_[index].live = live;
  }

  // A region takes no more fresh regions than it occupies, so nothing ever moves upwards.
  void plan() {
    std::optional<RegionIndex> open;
    for (const RegionIndex index : regions_.in_use()) {
      if (marker_.live_bytes(index) == 0) continue;
      Move& move = moves_[index];
      if (move.is_pinned) result_.resize(index);
      if (regions_[index].kind == RegionKind::humongous) {
        plan_humongous(index);
        continue;
      }
      if (move.is_pinned) {
        result_.push_back({RegionKind::old, regions_[index].objects});
        continue;
      }
      if (open) {
        Address& top = result_[*open].objects.end;
        move.low = top;
        move.split = live_that_fits(index, geometry_.bounds(*open).end - top);
        top += move.split;
      }
      if (move.split == move.live) continue;
      open = result_.size();
      move.high = geometry_.first_object(*open);
      result_.push_back({RegionKind::old, {move.high, move.high + move.live - move.split}});
    }
  }

  void plan_humongous(RegionIndex index) {
    const std::size_t size = regions_[index].objects.size();
    const Address destination = geometry_.first_object(result_.size());
    moves_[index] = {.live = size, .high = destination, .is_humongous = true};
    result_.insert(result_.end(), geometry_.regions_for(size),
                   {RegionKind::humongous, {destination, destination + size}});
  }

  std::size_t live_that_fits(RegionIndex index, std::size_t room) const {
    if (moves_[index].live <= room) return moves_[index].live;
    const std::span offsets{&live_before(geometry_.start_of(index)),
                            geometry_.region_size() / kBlockSize};
    return *(std::ranges::upper_bound(offsets, room) - 1);
  }

  void move_identities(RegionIndex index) const {
    if (!identities_[index]) return;
    regions_.identities().restore(*identities_[index], [&](Address object) {
      return marks_.is_marked(object) ? new_address(object) : 0;
    });
  }

  Address new_address(Address object) const {
    if (moves_.of(object).is_pinned) return object;
    const std::uint64_t marks_below = marks_.word(object) & (MarkBitmap::bit(object) - 1);
    const auto granules = static_cast<std::size_t>(std::popcount(marks_below));
    return moves_.of(object).destination(live_before(object) + granules * kAlignment);
  }

  /// The slot will itself move down by `distance`.
  void update(Address slot, std::size_t distance) const {
    Ref& ref = slot_at(slot);
    if (!is_object(ref)) return;
    const Address old_target = target_of(ref);
    const Address target = new_address(old_target);
    if (moves_.of(old_target).is_humongous && on_humongous_edge_) [[unlikely]] {
      on_humongous_edge_(slot - distance, target);
    }
    ref = ref_to(target);
  }

  void squeeze(RegionIndex index) const {
    if (regions_[index].kind == RegionKind::humongous) return update_humongous_part(index);
    if (!has_small_objects(index)) return;
    const Move& move = moves_[index];
    const Range objects = regions_[index].objects;
    Address end = objects.begin;  // of the objects that are done
    for (Address block = geometry_.start_of(index); block < objects.end; block += kBlockSize) {
      for (std::uint64_t marks = marks_.word(block); marks != 0;) {
        const Address object =
            block + static_cast<std::size_t>(std::countr_zero(marks)) * kAlignment;
        const Header header = header_at(object);
        const std::size_t size = size_of(object, header.layout());
        if (move.is_pinned) fill_gap({std::exchange(end, object), object});
        const std::size_t distance =
            move.is_pinned ? 0 : object - move.destination(end - objects.begin);
        for_each_slot(object, header, [&](Address slot) { update(slot, distance); });
        move_objects({object, object + size}, end);
        end += size;
        marks &= ~extent(object, size);
      }
    }
    if (move.is_pinned) fill_gap({end, objects.end});
  }

  void update_humongous_part(RegionIndex index) const {
    const Address array = regions_[index].objects.begin;
    if (!moves_.of(array).is_humongous ||
        header_at(array).layout().shape != Shape::reference_array) {
      return;
    }
    const Range slots = array_slots(array);
    const Range bounds = geometry_.bounds(index);
    for_each_slot(Range{std::max(slots.begin, bounds.begin), std::min(slots.end, bounds.end)},
                  [&](Address slot) { update(slot, array - moves_.of(array).high); });
  }

  void slide(RegionIndex index) {
    race_point();
    const Region& region = regions_[index];
    const Range bounds = geometry_.bounds(index);
    if (region.kind == RegionKind::humongous) {
      const Move& move = moves_.of(region.objects.begin);
      const std::size_t distance = region.objects.begin - move.high;
      if (move.is_humongous && distance != 0) {
        await_empty(bounds.begin - distance, index);
        std::memcpy(pointer_to(bounds.begin - distance), pointer_to(bounds.begin),
                    std::min(bounds.end, region.objects.end) - bounds.begin);
      }
    } else if (const Move& move = moves_[index]; !move.is_pinned) {
      const Address first = geometry_.first_object(index);
      slide_run({first, first + move.split}, move.low, index);
      slide_run({first + move.split, first + move.live}, move.high, index);
    }
    if (marker_.live_bytes(index) != 0) marks_.clear(bounds);
    is_emptied_[index].store(true, std::memory_order_release);
  }

  void slide_run(Range run, Address destination, RegionIndex source) const {
    if (run.empty()) return;
    await_empty(destination, source);
    move_objects(run, destination);
  }

  // Regions are dealt out in order, so the one awaited is in the hands of a worker that came. The
  // acquire pairs with the release in `slide`, after which nobody reads that region's old contents.
  void await_empty(Address destination, RegionIndex source) const {
    const RegionIndex index = geometry_.index_of(destination);
    Backoff backoff;
    while (index != source && !is_emptied_[index].load(std::memory_order_acquire)) backoff.wait();
  }

  static void move_objects(Range objects, Address destination) {
    if (destination == objects.begin) return;
    std::memmove(pointer_to(destination - kHeaderSize), pointer_to(objects.begin - kHeaderSize),
                 objects.size());
  }

  RegionTable& regions_;
  const RegionGeometry geometry_;
  const MarkBitmap& marks_;
  const Marker& marker_;
  const HumongousEdge& on_humongous_edge_;

  const Mapping& block_offsets_;
  PerRegion<Move> moves_{geometry_};
  PerRegion<std::atomic<bool>> is_emptied_{geometry_};
  PerRegion<std::unique_ptr<IdentityTable::Entries>> identities_{geometry_};
  std::vector<Region> result_;
};

}  // namespace

Survivors mark_and_compact(Toolkit& toolkit, const Team& team, Marker& marker,
                           std::uint64_t soft_cutoff, const HumongousEdge& on_humongous_edge) {
  marker.mark_whole_heap(team, soft_cutoff);
  Compaction{toolkit, marker, on_humongous_edge}.run(team);
  return marker.survivors();
}

}  // namespace tessera
