#include <algorithm>

#include <tessera/regions/mapping.hpp>
#include <tessera/regions/placement.hpp>

namespace tessera {
namespace {

constexpr std::size_t kMostStripes = 1024;  // each is a mapping to the kernel
constexpr std::size_t kRegionsPerLane = 64;

}  // namespace

Placement::Placement(const RegionGeometry& geometry, Numa mode, Topology& topology)
    : geometry_{geometry},
      topology_{topology},
      node_numbers_{topology.nodes()},
      mode_{mode},
      stripe_{std::max(divide_up(kHugePage, geometry.region_size()),
                       std::bit_ceil(divide_up(geometry.count(), kMostStripes)))} {
  const std::size_t most_lanes = std::max<std::size_t>(geometry.count() / kRegionsPerLane, 1);
  // A heap too small to give each node a lane and a stripe is interleaved instead.
  if (mode == Numa::local &&
      node_numbers_.size() <= std::min(most_lanes, geometry.count() / stripe_))
    local_nodes_ = node_numbers_.size();

  std::vector<std::size_t> cpus_seen(local_nodes_);
  for (const int number : topology.node_of_each_cpu()) {
    const auto index = std::ranges::find(node_numbers_, number) - node_numbers_.begin();
    const std::size_t node = static_cast<std::size_t>(index) % local_nodes_;
    const std::size_t within_node = cpus_seen[node]++ % (most_lanes / local_nodes_);
    seats_.push_back({node, within_node * local_nodes_ + node});
    lanes_ = std::max(lanes_, seats_.back().lane + 1);
  }
  use_lanes_for(geometry.count());
}

void Placement::use_lanes_for(std::size_t regions) {
  lanes_in_use_ = std::max<std::size_t>(regions / kRegionsPerLane / local_nodes_, 1) * local_nodes_;
}

void Placement::place_heap() const {
  const auto pages = [&](RegionIndex first, RegionIndex end) {
    return std::span{pointer_to(geometry_.start_of(first)), pointer_to(geometry_.start_of(end))};
  };
  if (local_nodes_ == 1) return place_table(pages(0, geometry_.count()));
  for (RegionIndex first = 0; first < geometry_.count(); first += stripe_) {
    topology_.prefer(pages(first, std::min(first + stripe_, geometry_.count())),
                     node_numbers_[node_of(first)]);
  }
}

void Placement::place_table(std::span<std::byte> pages) const {
  if (node_numbers_.size() == 1) return;
  // An earlier heap may have left its own rule on these addresses.
  mode_ == Numa::off ? topology_.place_on_first_touch(pages) : topology_.interleave(pages);
}

}  // namespace tessera
