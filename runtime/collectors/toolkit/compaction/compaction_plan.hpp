#pragma once

// Where a sliding compaction puts each live object. The plan reads no object, only the counts of
// live bytes. A cursor goes up through the heap, round the pinned objects, and each region's live
// bytes are laid down at it in turn. It never passes the bytes that it is placing, so nothing moves
// upwards.

#include <tessera/runtime/collectors/toolkit/marker.hpp>

namespace tessera::internals {

/// For each block of a region, the live bytes that start before it, not counting pinned objects.
class BlockOffsets {
 public:
  BlockOffsets(const Mapping& table, Address origin, const MarkBitmap& marks)
      : offsets_{table.as<std::uint32_t>()}, origin_{origin}, marks_{marks} {}

  std::uint32_t& of_block(Address address) const {
    return offsets_[(address - origin_) / MarkBitmap::kBlockSize];
  }

  /// The marks must have been extended over their objects.
  std::size_t of_object(Address object) const {
    const std::uint64_t marks_below = marks_.word(object) & (MarkBitmap::bit(object) - 1);
    return of_block(object) + static_cast<std::size_t>(std::popcount(marks_below)) * kAlignment;
  }

 private:
  std::uint32_t* offsets_;
  Address origin_;
  const MarkBitmap& marks_;
};

/// What becomes of the objects that start in one region.
struct Move {
  /// Live objects that stay together. `squeezed` is where they lie once their region's gaps are
  /// closed, and `offset` counts the region's live bytes before them.
  struct Run {
    Range squeezed;
    std::size_t offset = 0;
    Address destination = 0;
  };

  Address destination(std::size_t offset) const {
    if (runs.size() > 2) [[unlikely]]
      return search_runs(offset);
    return offset < split ? low + offset : high + (offset - split);
  }

  [[gnu::noinline, gnu::pure]] Address search_runs(std::size_t offset) const {
    const Run& run = *(std::ranges::upper_bound(runs, offset, {}, &Run::offset) - 1);
    return run.destination + (offset - run.offset);
  }

  std::size_t live = 0;
  std::vector<Run> runs;

  // Nearly every region has one run or two, and these spare its references a search.
  std::size_t split = 0;
  Address low = 0;
  Address high = 0;  // also the place of a humongous object

  bool is_humongous = false;
  bool has_pins = false;  // among small objects
};

class CompactionPlan {
 public:
  enum class Humongous : bool {
    move_over_touched_pages,  // anywhere else, a copy would double the object's memory
    move_down,
  };

  /// Completes the Moves, of which `live` and `has_pins` must be set for small objects.
  CompactionPlan(RegionTable& regions, BlockOffsets offsets, const Marker& marker,
                 const ObjectsByRegion& pinned, PerRegion<Move>& moves, Humongous humongous);

  std::size_t longest_free_run() const;

  /// Once the objects have moved: fills the gaps before pinned ones, and replaces the region table.
  void commit();

 private:
  std::span<const Range> pinned_in(RegionIndex region) const;
  void place_small(RegionIndex region);
  void place_stretch(RegionIndex region, Address start, Range offsets);
  std::size_t end_of_what_fits(RegionIndex region, Range offsets) const;
  void advance_cursor();
  void place_humongous(RegionIndex region);
  bool can_take_humongous(RegionIndex first, std::size_t count) const;

  RegionTable& regions_;
  const RegionGeometry geometry_;
  const BlockOffsets offsets_;
  const ObjectsByRegion& pinned_;
  PerRegion<Move>& moves_;
  Humongous humongous_;

  std::vector<Region> result_;
  RegionIndex open_ = 0;
  Range cursor_;  // the free bytes before the next pinned object or the region's end
  std::span<const Range> ahead_;  // the open region's pinned objects from there on
  std::vector<Range> gaps_;
};

}  // namespace tessera::internals
