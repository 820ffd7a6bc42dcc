// What retains the most is always what a root holds, and that says little. So this goes down the
// tree of dominators for as long as one part stands out, and stops where the bytes are spread over
// many objects: at a container's array, or at the head of a list.

#include <algorithm>
#include <ranges>

#include <tessera/experiments/dumps/dominators.hpp>
#include <tessera/experiments/dumps/holders.hpp>

namespace tessera::experiments::dumps {
namespace {

class HolderSearch {
 public:
  HolderSearch(const HeapGraph& graph, const PathTree& tree)
      : graph_{graph},
        tree_{tree},
        dominators_{immediate_dominators(graph)},
        retained_(graph.size()) {
    for (const Vertex vertex : tree_.order() | std::views::reverse) {
      retained_[vertex] += amount_of(graph_, vertex);
      if (vertex != kRoots) retained_[dominators_[vertex]] += retained_[vertex];
    }
    least_ = std::max<std::int64_t>(retained_[kRoots].bytes / 100, 1);
    find_parts();
    choose(kRoots);
  }

  std::vector<Holder> holders() const {
    std::vector<Holder> all;
    std::vector<std::map<std::uint32_t, Amount>> by_type(chosen_.size());
    std::vector<std::uint32_t> holder_of(graph_.size(), kNoVertex);
    for (const Vertex vertex : chosen_) {
      holder_of[vertex] = static_cast<std::uint32_t>(all.size());
      all.push_back({tree_.path_to(vertex), retained_[vertex]});
    }
    for (const Vertex vertex : tree_.order()) {
      if (holder_of[vertex] == kNoVertex) holder_of[vertex] = holder_of[dominators_[vertex]];
      if (graph_.type_of(vertex).is_object)
        by_type[holder_of[vertex]][graph_.type_numbers[vertex]] += amount_of(graph_, vertex);
    }
    for (std::size_t i = 0; i < all.size(); ++i) {
      for (const auto& [type, amount] : by_type[i]) {
        all[i].own_by_type[graph_.types[type].name] += amount;
        all[i].own += amount;
      }
    }
    std::erase_if(all, [](const Holder& holder) { return holder.own.objects == 0; });
    std::ranges::sort(all, [](const Holder& a, const Holder& b) {
      return std::tie(b.own.bytes, a.path) < std::tie(a.own.bytes, b.path);
    });
    return all;
  }

 private:
  /// The head of the list or the tree that the vertex goes on with, if a type comes round again.
  Vertex head_for(Vertex vertex, const std::vector<Vertex>& heads) const {
    constexpr int kLongestRound = 4;
    Vertex above = dominators_[vertex];
    for (int steps = 0; steps < kLongestRound && above != kRoots;
         ++steps, above = dominators_[above]) {
      if (graph_.type_numbers[above] == graph_.type_numbers[vertex]) return heads[above];
    }
    return vertex;
  }

  void find_parts() {
    std::vector<Vertex> heads(graph_.size(), kRoots);
    for (const Vertex vertex : std::span{tree_.order()}.subspan(1)) {
      if (retained_[vertex].bytes < least_) continue;
      heads[vertex] = head_for(vertex, heads);
      if (heads[vertex] == vertex) parts_[heads[dominators_[vertex]]].push_back(vertex);
    }
  }

  /// Several parts of one type are the elements of a collection, and stay with it.
  bool stands_out(Vertex part, Vertex whole) const {
    const auto is_alike = [&](Vertex other) {
      return graph_.type_numbers[other] == graph_.type_numbers[part];
    };
    return whole == kRoots || 2 * retained_[part].bytes > retained_[whole].bytes ||
           std::ranges::count_if(parts_.at(whole), is_alike) < 3;
  }

  /// Returns the bytes of the holders that it has found.
  std::int64_t choose(Vertex vertex, int depth = 0) {
    constexpr int kDeepest = 64;
    std::int64_t within = 0;
    if (const auto parts = parts_.find(vertex); parts != parts_.end() && depth < kDeepest) {
      for (const Vertex part : parts->second)
        within += stands_out(part, vertex) ? choose(part, depth + 1) : 0;
    }
    if (vertex != kRoots && retained_[vertex].bytes - within < least_) return within;
    chosen_.push_back(vertex);
    return retained_[vertex].bytes;
  }

  const HeapGraph& graph_;
  const PathTree& tree_;
  std::vector<Vertex> dominators_;
  std::vector<Amount> retained_;
  std::int64_t least_ = 0;
  std::map<Vertex, std::vector<Vertex>> parts_;  // the large ones that each dominates
  std::vector<Vertex> chosen_;
};

}  // namespace

std::vector<Holder> holders_in(const HeapGraph& graph, const PathTree& tree) {
  return HolderSearch{graph, tree}.holders();
}

}  // namespace tessera::experiments::dumps
