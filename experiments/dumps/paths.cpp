#include <algorithm>
#include <array>
#include <utility>

#include <tessera/experiments/dumps/paths.hpp>

namespace tessera::experiments::dumps {

PathTree::PathTree(HeapGraph& graph) : graph_{graph}, back_(graph.size(), Edge{kNoVertex}) {
  order_.reserve(graph.size());
  back_[kRoots] = {};
  for (const Edge root : graph.edges_of(kRoots)) search_from(kRoots, root);
  const auto for_each_weak_edge = [&](const auto& use) {
    // NOLINTNEXTLINE(modernize-loop-convert): the order may grow meanwhile
    for (std::size_t i = 0; i < order_.size(); ++i) {
      const Vertex from = order_[i];
      for (std::size_t edge = graph.first_edge[from]; edge < graph.first_edge[from + 1]; ++edge) {
        if (graph.edges[edge].slot == graph.type_of(from).weak_slot) use(from, graph.edges[edge]);
      }
    }
  };
  for_each_weak_edge([&](Vertex /*from*/, Edge& edge) {
    if (back_[edge.to].to != kNoVertex) edge.to = kRoots;
  });
  for_each_weak_edge([&](Vertex from, Edge edge) { search_from(from, edge); });
}

void PathTree::search_from(Vertex from, Edge edge) {
  const auto reach = [&](Vertex source, Edge along) {
    if (back_[along.to].to != kNoVertex) return;
    back_[along.to] = {source, along.slot};
    order_.push_back(along.to);
  };
  std::size_t next = order_.size();
  for (reach(from, edge); next < order_.size(); ++next) {
    const Vertex source = order_[next];
    const std::uint32_t weak_slot = graph_.type_of(source).weak_slot;
    for (const Edge along : graph_.edges_of(source)) {
      if (along.slot != weak_slot) reach(source, along);
    }
  }
}

Steps PathTree::path_to(Vertex vertex) const {
  constexpr std::size_t kAtEachEnd = 12;
  std::vector<std::pair<Vertex, std::size_t>> runs;  // from the object upwards
  const auto kind_of = [&](Vertex to) {
    return std::array{graph_.type_numbers[back_[to].to], back_[to].slot, graph_.type_numbers[to]};
  };
  for (Vertex at = vertex; at != kRoots; at = back_[at].to) {
    if (runs.empty() || kind_of(runs.back().first) != kind_of(at)) runs.emplace_back(at, 0);
    ++runs.back().second;
  }
  Steps path;
  std::size_t left_out = 0;
  for (std::size_t i = runs.size(); i-- > 0;) {
    const auto [to, times] = runs[i];
    if (i >= kAtEachEnd && path.size() >= kAtEachEnd) {
      left_out += times;
      continue;
    }
    if (left_out != 0) path.push_back({"...", "...", std::exchange(left_out, 0)});
    path.push_back(
        {graph_.type_of(back_[to].to).slot_name(back_[to].slot), graph_.type_of(to).name, times});
  }
  return path;
}

std::vector<Amount> Places::measure(const HeapGraph& graph, const PathTree& tree) {
  std::vector<Amount> amounts;
  std::vector<std::uint32_t> place_of(graph.size());
  std::map<std::array<std::size_t, 4>, std::uint32_t> known;
  for (const Vertex vertex : std::span{tree.order()}.subspan(1)) {
    const auto [from, slot] = tree.back_from(vertex);
    const VertexType& holder = graph.type_of(from);
    const auto [entry, is_new] = known.try_emplace(
        {place_of[from], graph.type_numbers[from],
         holder.is_array ? slot % holder.slots_each() : slot, graph.type_numbers[vertex]});
    if (is_new) {
      // Which thread holds a thing may change from one dump to the next.
      const std::string name = holder.slot_name(slot, false);
      const bool is_local = from == kRoots && name.starts_with("local root");
      entry->second = static_cast<std::uint32_t>(
          after(place_of[from], {is_local ? "local root" : name, graph.type_of(vertex).name}));
      amounts.resize(places_.size());
    }
    place_of[vertex] = entry->second;
    amounts[entry->second] += amount_of(graph, vertex);
  }
  return amounts;
}

// A path that comes to a type again has gone round a list or a tree. The first round stays in the
// path, since it names the field that links them. The types of containers recur by chance, so for
// those the field must be the same too.
std::size_t Places::after(std::size_t before, Step step) {
  constexpr std::size_t kDeepest = 32;
  const bool is_generic = step.type.find_first_of("<[") != std::string::npos;
  std::size_t nearest = 0;
  for (std::size_t above = before; above != 0; above = places_[above].before) {
    const Place& place = places_[above];
    const bool is_same_field = place.step.slot == step.slot &&
                               places_[place.before].step.type == places_[before].step.type;
    if (place.step.type != step.type || (is_generic && above != before && !is_same_field)) continue;
    if (nearest != 0 || is_same_field) {
      nearest = nearest != 0 ? nearest : above;
      places_[nearest].step.repeats = true;
      return nearest;
    }
    nearest = above;
  }
  if (places_[before].depth == kDeepest) return before;
  const auto [entry, is_new] = numbers_.try_emplace({before, step}, places_.size());
  if (is_new) places_.push_back({before, std::move(step), places_[before].depth + 1});
  return entry->second;
}

Steps Places::path_of(std::size_t place) const {
  Steps path;
  for (; place != 0; place = places_[place].before) path.push_back(places_[place].step);
  std::ranges::reverse(path);
  return path;
}

}  // namespace tessera::experiments::dumps
