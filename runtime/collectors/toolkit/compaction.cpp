// Sliding compaction. An object's new address follows from the marks alone, so references can be
// updated in any order and headers stay intact:
//
//   summarize  extend each mark over its object, and note the live bytes before each block
//   plan       give each region its destination; this alone is serial (compaction_plan.hpp)
//   squeeze    update each live object's references and close the gaps within its own region
//   slide      move each region's solid runs to their destinations
//
// Moving straight to the destination would save the last step, but a region has to wait for its
// destination to empty, and with little garbage that makes the whole heap one chain. This way only
// the plain memory copy is chained.

#include <tessera/regions/object/object.hpp>
#include <tessera/regions/race_points.hpp>
#include <tessera/runtime/collectors/toolkit/compaction.hpp>
#include <tessera/runtime/collectors/toolkit/compaction/compaction_plan.hpp>
#include <tessera/runtime/collectors/toolkit/evacuation/pins.hpp>

namespace tessera::internals {
namespace {

constexpr std::size_t kBlockSize = MarkBitmap::kBlockSize;

class Compaction {
 public:
  // A pinned object loses its mark, so that it is no part of its region's runs.
  Compaction(Toolkit& toolkit, const Marker& marker, const HumongousEdge& on_humongous_edge)
      : toolkit_{toolkit},
        regions_{toolkit.regions},
        geometry_{toolkit.geometry},
        marks_{toolkit.marks},
        marker_{marker},
        on_humongous_edge_{on_humongous_edge},
        pinned_{
            pinned_objects(toolkit.world.globals(), geometry_, [](RegionIndex) { return true; })} {
    for (const auto& [region, objects] : pinned_) {
      if (regions_[region].kind == RegionKind::humongous) continue;
      moves_[region].has_pins = true;
      for (const Range object : objects) marks_.unmark(object.begin);
    }
  }

  void run(const Team& team) {
    const auto each_region = [&](std::string_view phase, auto step) {
      team.for_each(phase, geometry_.count(), [&](unsigned, RegionIndex i) { (this->*step)(i); });
    };
    const RootSet roots = team.pause().roots();
    each_region("summarize", &Compaction::summarize);
    team.pause().phase("plan", [&] { plan(team.pause().awaited_bytes()); });
    team.for_each("update_roots", roots.pieces(), [&](unsigned, std::size_t piece) {
      roots.for_each_in(piece, [&](Ref& root) { root = ref_to(new_address(target_of(root))); });
    });
    if (regions_.identities().was_ever_used())
      each_region("move_identities", &Compaction::move_identities);
    each_region("squeeze", &Compaction::squeeze);
    each_region("slide", &Compaction::slide);
    plan_->commit();
    discard_pages(toolkit_.block_offsets.bytes());
  }

 private:
  std::span<const Range> pinned_in(RegionIndex index) const {
    return moves_[index].has_pins ? pinned_.at(index) : std::span<const Range>{};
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
      offsets_.of_block(block) = static_cast<std::uint32_t>(live);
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

  void plan(std::size_t awaited_bytes) {
    using enum CompactionPlan::Humongous;
    plan_.emplace(regions_, offsets_, marker_, pinned_, moves_, move_over_touched_pages);
    if (plan_->longest_free_run() < geometry_.regions_for(awaited_bytes))
      plan_.emplace(regions_, offsets_, marker_, pinned_, moves_, move_down);
  }

  void move_identities(RegionIndex index) {
    const auto entries = std::move(identities_[index]);
    if (!entries) return;
    regions_.identities().restore(*entries, [&](Address object) {
      const bool is_alive = marks_.is_marked(object) ||
                            std::ranges::binary_search(pinned_in(index), object, {}, &Range::begin);
      return is_alive ? new_address(object) : 0;
    });
  }

  Address new_address(Address object) const {
    const Move& move = moves_.of(object);
    if (move.has_pins && !marks_.is_marked(object)) [[unlikely]]
      return object;
    return move.destination(offsets_.of_object(object));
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

  [[gnu::flatten]] void squeeze(RegionIndex index) const {
    if (regions_[index].kind == RegionKind::humongous) return update_humongous_part(index);
    if (!has_small_objects(index)) return;
    const Move& move = moves_[index];
    const Range objects = regions_[index].objects;
    std::span<const Range> pinned = pinned_in(index);
    for (const Range object : pinned)
      for_each_slot(object.begin, header_at(object.begin), [&](Address slot) { update(slot, 0); });

    Address end = objects.begin;  // of the objects that are done
    std::size_t offset = 0;
    for (Address block = geometry_.start_of(index); block < objects.end; block += kBlockSize) {
      for (std::uint64_t marks = marks_.word(block); marks != 0;) {
        const Address object =
            block + static_cast<std::size_t>(std::countr_zero(marks)) * kAlignment;
        for (; !pinned.empty() && pinned.front().begin < object; pinned = pinned.subspan(1))
          end = pinned.front().end;
        const Header header = header_at(object);
        const std::size_t size = size_of(object, header.layout());
        const std::size_t distance = object - move.destination(offset);
        for_each_slot(object, header, [&](Address slot) { update(slot, distance); });
        move_objects({object, object + size}, end);
        end += size;
        offset += size;
        marks &= ~extent(object, size);
      }
    }
  }

  void update_humongous_part(RegionIndex index) const {
    const Address array = regions_[index].objects.begin;
    if (!moves_.of(array).is_humongous) return;
    const Header header = header_at(array);
    if (!header.layout().is_array_with_slots()) return;
    for_each_slot(array, header,
                  overlap(array_elements(array, header.layout()), geometry_.bounds(index)),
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
    }
    for (const Move::Run& run : moves_[index].runs) {
      await_empty(run.destination, index);
      move_objects(run.squeezed, run.destination);
    }
    if (marker_.live_bytes(index) != 0) marks_.clear(bounds);
    is_emptied_[index].store(true, std::memory_order_release);
  }

  // Regions are claimed in order, so the one awaited is in the hands of a worker that came. The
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

  Toolkit& toolkit_;
  RegionTable& regions_;
  const RegionGeometry geometry_;
  const MarkBitmap& marks_;
  const Marker& marker_;
  const HumongousEdge& on_humongous_edge_;

  const ObjectsByRegion pinned_;
  const BlockOffsets offsets_{toolkit_.block_offsets, regions_.reserved().begin, marks_};
  PerRegion<Move> moves_{geometry_};
  PerRegion<std::atomic<bool>> is_emptied_{geometry_};
  PerRegion<std::unique_ptr<IdentityTable::Entries>> identities_{geometry_};
  std::optional<CompactionPlan> plan_;
};

}  // namespace

Survivors mark_and_compact(Toolkit& toolkit, const Team& team, Marker& marker,
                           std::uint64_t soft_cutoff, const HumongousEdge& on_humongous_edge) {
  toolkit.regions.dissolve_islands();
  marker.mark_whole_heap(team, soft_cutoff);
  Compaction{toolkit, marker, on_humongous_edge}.run(team);
  return marker.survivors();
}

}  // namespace tessera::internals
