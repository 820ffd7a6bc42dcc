// The simple form of Lengauer and Tarjan's algorithm, which takes time in m log n.
//
// Boost.Graph has it too, and the tests hold this against that. But Boost 1.74 keeps a std::deque
// for each vertex, which takes 650 bytes even when empty, and it recurses as deep as a list is
// long.

#include <numeric>
#include <utility>

#include <tessera/experiments/dumps/dominators.hpp>

namespace tessera::experiments::dumps {
namespace {

/// A vertex's place in a depth-first search. All that follows goes by these.
using Number = Vertex;
constexpr Number kNone = kNoVertex;

struct Search {
  explicit Search(const HeapGraph& graph) : number_of(graph.size(), kNone) {
    std::vector<std::pair<Vertex, std::uint32_t>> path;  // each with the edges that it has followed
    const auto enter = [&](Vertex vertex, Number from) {
      number_of[vertex] = static_cast<Number>(vertices.size());
      vertices.push_back(vertex);
      parents.push_back(from);
      path.emplace_back(vertex, 0);
    };
    for (enter(kRoots, kNone); !path.empty();) {
      const auto [vertex, followed] = path.back();
      const std::span edges = graph.edges_of(vertex);
      if (followed == edges.size()) {
        path.pop_back();
        continue;
      }
      ++path.back().second;
      if (number_of[edges[followed].to] == kNone) enter(edges[followed].to, number_of[vertex]);
    }
  }

  std::vector<Number> number_of;
  std::vector<Vertex> vertices;
  std::vector<Number> parents;
};

class Predecessors {
 public:
  Predecessors(const HeapGraph& graph, const Search& search) : first_(search.vertices.size() + 1) {
    const auto for_each_edge = [&](auto use) {
      for (Number from = 0; from < search.vertices.size(); ++from) {
        for (const Edge edge : graph.edges_of(search.vertices[from]))
          use(from, search.number_of[edge.to]);
      }
    };
    for_each_edge([&](Number /*from*/, Number to) { ++first_[to]; });
    std::partial_sum(first_.begin(), first_.end(), first_.begin());
    all_.resize(first_.back());
    for_each_edge([&](Number from, Number to) { all_[--first_[to]] = from; });
  }

  std::span<const Number> of(Number number) const {
    return {all_.data() + first_[number], all_.data() + first_[number + 1]};
  }

 private:
  std::vector<std::size_t> first_;
  std::vector<Number> all_;
};

/// The part of the search's tree that has been dealt with, whose paths are compressed as they are
/// used.
class Forest {
 public:
  explicit Forest(const std::vector<Number>& semidominators)
      : semi_{semidominators}, ancestors_(semi_.size(), kNone), best_{semi_} {}

  void link(Number parent, Number child) { ancestors_[child] = parent; }

  /// The one with the least semidominator on the path from here to below its tree's root.
  Number best_above(Number number) {
    if (ancestors_[number] == kNone) return number;
    for (Number at = number; ancestors_[ancestors_[at]] != kNone; at = ancestors_[at])
      path_.push_back(at);
    for (; !path_.empty(); path_.pop_back()) {
      const Number at = path_.back();
      const Number above = ancestors_[at];
      if (semi_[best_[above]] < semi_[best_[at]]) best_[at] = best_[above];
      ancestors_[at] = ancestors_[above];
    }
    return best_[number];
  }

 private:
  const std::vector<Number>& semi_;
  std::vector<Number> ancestors_;
  std::vector<Number> best_;
  std::vector<Number> path_;
};

std::vector<Number> dominators_by_number(const Search& search, const Predecessors& predecessors) {
  const auto count = static_cast<Number>(search.vertices.size());
  std::vector<Number> semi(count);
  std::iota(semi.begin(), semi.end(), 0);
  Forest forest{semi};
  // Each one's list has those whose semidominator it is. They are linked through `dominators`,
  // until that has their answer.
  std::vector<Number> lists(count, kNone);
  std::vector<Number> dominators(count, kNone);
  for (Number at = count - 1; at > 0; --at) {
    for (const Number before : predecessors.of(at))
      semi[at] = std::min(semi[at], semi[forest.best_above(before)]);
    dominators[at] = std::exchange(lists[semi[at]], at);
    const Number parent = search.parents[at];
    forest.link(parent, at);
    for (Number next = std::exchange(lists[parent], kNone); next != kNone;) {
      const Number one = std::exchange(next, dominators[next]);
      const Number best = forest.best_above(one);
      dominators[one] = semi[best] < semi[one] ? best : parent;
    }
  }
  for (Number at = 1; at < count; ++at) {
    if (dominators[at] != semi[at]) dominators[at] = dominators[dominators[at]];
  }
  return dominators;
}

}  // namespace

std::vector<Vertex> immediate_dominators(const HeapGraph& graph) {
  const Search search{graph};
  const std::vector<Number> by_number = dominators_by_number(search, {graph, search});
  std::vector<Vertex> dominators(graph.size(), kNoVertex);
  for (Number at = 1; at < by_number.size(); ++at)
    dominators[search.vertices[at]] = search.vertices[by_number[at]];
  return dominators;
}

}  // namespace tessera::experiments::dumps
