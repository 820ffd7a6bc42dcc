#include <algorithm>
#include <numeric>

#include <tessera/experiments/dumps/dump_reader.hpp>
#include <tessera/experiments/dumps/findings.hpp>

namespace tessera::experiments::dumps {
namespace {

struct Totals {
  Totals() = default;
  Totals(const HeapGraph& graph, const PathTree& tree, Places& places)
      : by_place{places.measure(graph, tree)} {
    std::vector<Amount> by_number(graph.types.size());
    for (const Vertex vertex : tree.order())
      by_number[graph.type_numbers[vertex]] += amount_of(graph, vertex);
    for (std::size_t type = 0; type < by_number.size(); ++type) {
      if (by_number[type].objects != 0) by_type[graph.types[type].name] += by_number[type];
      whole += by_number[type];
    }
  }

  Amount whole;
  AmountsByType by_type;
  std::vector<Amount> by_place;
};

/// With no older dump, all is growth.
void rank(auto& shares) {
  std::ranges::sort(shares, [](const auto& a, const auto& b) {
    return std::tie(b.second.growth.bytes, a.first) < std::tie(a.second.growth.bytes, b.first);
  });
}

}  // namespace

// One dump at a time is in memory.
Findings::Findings(const Path& dump, const std::optional<Path>& older_dump)
    : file{dump}, older_file{older_dump} {
  Places all_places;
  Totals now;
  Totals before;
  {
    HeapGraph graph = read_dump(dump);
    const PathTree tree{graph};
    now = {graph, tree, all_places};
    holders = holders_in(graph, tree);
  }
  if (older_dump) {
    HeapGraph graph = read_dump(*older_dump);
    before = {graph, PathTree{graph}, all_places};
  }
  whole = {now.whole, now.whole - before.whole};
  for (const auto& [name, amount] : before.by_type) now.by_type.try_emplace(name);
  for (const auto& [name, amount] : now.by_type)
    types.emplace_back(name, Share{amount, amount - before.by_type[name]});
  rank(types);

  before.by_place.resize(std::max(now.by_place.size(), before.by_place.size()));
  std::vector<std::pair<std::size_t, Share>> grown;
  for (std::size_t place = 0; place < now.by_place.size(); ++place) {
    const Share share{now.by_place[place], now.by_place[place] - before.by_place[place]};
    if (share.growth.bytes > 0) grown.emplace_back(place, share);
  }
  rank(grown);
  grown.resize(std::min(grown.size(), kMostPlaces));
  for (const auto& [place, share] : grown) places.emplace_back(all_places.path_of(place), share);
}

}  // namespace tessera::experiments::dumps
