#include <algorithm>
#include <utility>

#include <tessera/regions/memory/placement.hpp>

namespace tessera::internals {
namespace {

constexpr std::size_t kMostStripes = 1024;  // each is a mapping to the kernel

}  // namespace

Placement::Placement(const RegionGeometry& geometry, Numa mode, Topology& topology,
                     std::size_t huge_page)
    : geometry_{geometry},
      topology_{topology},
      node_numbers_{topology.nodes_near_cpus()},
      has_choice_{topology.nodes().size() > 1},
      mode_{mode},
      stripe_{std::max(divide_up(huge_page, geometry.region_size()),
                       std::bit_ceil(divide_up(geometry.count(), kMostStripes)))} {
  const std::size_t most_arenas = std::max<std::size_t>(geometry.count() / kRegionsPerArena, 1);
  // A heap too small to give each node an arena and a stripe is interleaved instead.
  if (mode == Numa::local &&
      node_numbers_.size() <= std::min(most_arenas, geometry.count() / stripe_))
    local_nodes_ = node_numbers_.size();

  std::vector<std::size_t> cpus_seen(local_nodes_);
  for (const int number : topology.node_of_each_cpu()) {
    const auto index = std::ranges::find(node_numbers_, number) - node_numbers_.begin();
    const std::size_t node = static_cast<std::size_t>(index) % local_nodes_;
    const std::size_t within_node = cpus_seen[node]++ % (most_arenas / local_nodes_);
    seats_.push_back({node, within_node * local_nodes_ + node});
    arenas_ = std::max(arenas_, seats_.back().arena + 1);
  }
  use_arenas_for(geometry.count());
}

void Placement::use_arenas_for(std::size_t regions) {
  arenas_in_use_ =
      std::max<std::size_t>(regions / kRegionsPerArena / local_nodes_, 1) * local_nodes_;
}

// Memory that is interleaved, or that spans stripes, has about as much on each node.
double Placement::share_off(std::size_t node, Range memory) const {
  const RegionIndex first = geometry_.index_of(memory.begin);
  if (local_nodes_ == 1 || first / stripe_ != geometry_.index_of(memory.end - 1) / stripe_)
    return 1 - 1 / static_cast<double>(node_numbers_.size());
  return node_of(first) == node ? 0 : 1;
}

void Placement::place_heap(Range regions) const {
  if (local_nodes_ == 1) return place_table(bytes_of(regions));
  for (Address at = regions.begin; at < regions.end;) {
    const RegionIndex region = geometry_.index_of(at);
    const Address end = std::min(geometry_.start_of(align_up(region + 1, stripe_)), regions.end);
    topology_.prefer(bytes_of({std::exchange(at, end), end}), node_numbers_[node_of(region)]);
  }
}

void Placement::place_table(std::span<std::byte> pages) const {
  if (!has_choice_) return;
  // An earlier heap may have left its own rule on these addresses.
  mode_ == Numa::off ? topology_.place_on_first_touch(pages)
                     : topology_.interleave(pages, node_numbers_);
}

}  // namespace tessera::internals
