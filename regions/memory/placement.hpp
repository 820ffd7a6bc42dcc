#pragma once

#include <tessera/regions/os/topology.hpp>
#include <tessera/regions/region.hpp>

namespace tessera::internals {

enum class Numa : std::uint8_t { local, interleave, off };

/// Says on which memory node each part of a heap lies, and which arena of a space a thread uses.
///
/// Under Numa::local the heap is cut into stripes that are dealt to the nodes in turn, so a free
/// region is near at either end of the heap, and no page ever migrates. Nodes count from zero here.
class Placement {
 public:
  static constexpr std::size_t kRegionsPerArena = 64;

  /// A stripe is whole huge pages, of this size.
  Placement(const RegionGeometry& geometry, Numa mode, Topology& topology, std::size_t huge_page);

  /// Both come before the pages are touched. A huge page of a side table covers many stripes, so
  /// tables are always interleaved.
  void place_heap(Range regions) const;
  void place_table(std::span<std::byte> pages) const;

  /// One, unless regions are to be local.
  std::size_t nodes() const { return local_nodes_; }
  std::size_t node_of(RegionIndex region) const { return region / stripe_ % local_nodes_; }
  std::size_t current_node() const { return here().node; }

  /// Whether there are several nodes, and it is known which one has a page.
  bool counts_crossings() const { return node_numbers_.size() > 1 && mode_ != Numa::off; }

  /// The share of this memory that lies on another node than the calling thread, or than `source`.
  double remote_share(Range memory) const { return share_off(current_node(), memory); }
  double share_apart_from(Address source, Range memory) const {
    return share_off(node_of(geometry_.index_of(source)), memory);
  }

  /// One for each CPU. A heap of few regions has fewer, since each holds a region open, but no
  /// arena serves two nodes.
  std::size_t arenas() const { return arenas_; }
  std::size_t current_arena() const { return here().arena % arenas_in_use_; }
  /// In a pause: the heap now has this many regions.
  void use_arenas_for(std::size_t regions);

 private:
  struct Seat {
    std::size_t node = 0;
    std::size_t arena = 0;
  };

  double share_off(std::size_t node, Range memory) const;
  const Seat& here() const { return seats_[topology_.current_cpu() % seats_.size()]; }

  RegionGeometry geometry_;
  Topology& topology_;
  std::vector<int> node_numbers_;
  bool has_choice_;  // of nodes, even if only one of them is near
  Numa mode_;
  std::size_t stripe_;  // in regions
  std::size_t local_nodes_ = 1;
  std::size_t arenas_ = 0;
  std::size_t arenas_in_use_ = 1;
  std::vector<Seat> seats_;  // by CPU
};

}  // namespace tessera::internals
