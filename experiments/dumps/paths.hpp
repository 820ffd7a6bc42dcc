#pragma once

#include <map>

#include <tessera/experiments/dumps/heap_graph.hpp>

namespace tessera::experiments::dumps {

struct Step {
  std::string slot;  // how the object before holds this one; for the first, which root does
  std::string type;
  std::size_t times = 1;  // in a row
  bool repeats = false;   // in a place: the objects there lead to more of their type

  auto operator<=>(const Step&) const = default;
};

using Steps = std::vector<Step>;

struct Amount {
  std::int64_t objects = 0;
  std::int64_t bytes = 0;

  Amount& operator+=(Amount other) {
    return *this = {objects + other.objects, bytes + other.bytes};
  }
  Amount operator-(Amount other) const { return {objects - other.objects, bytes - other.bytes}; }
};

inline Amount amount_of(const HeapGraph& graph, Vertex vertex) {
  return {graph.type_of(vertex).is_object ? 1 : 0, static_cast<std::int64_t>(graph.bytes[vertex])};
}

/// One path to each object that is alive: the shortest from the first root that has any.
class PathTree {
 public:
  /// It cuts each weak edge whose target has a strong path, since that edge retains nothing.
  explicit PathTree(HeapGraph& graph);

  /// What is alive, each after all that lies on its path. kRoots is first.
  const std::vector<Vertex>& order() const { return order_; }

  /// The edge that leads to the vertex, turned round.
  Edge back_from(Vertex vertex) const { return back_[vertex]; }

  /// A long one has its middle left out.
  Steps path_to(Vertex vertex) const;

 private:
  void search_from(Vertex from, Edge edge);

  const HeapGraph& graph_;
  std::vector<Vertex> order_{kRoots};
  std::vector<Edge> back_;
};

/// Objects move, so two dumps cannot be compared object by object. A *place* is what lasts: a path
/// with no indices, which goes round a list or a tree only once.
class Places {
 public:
  /// What lies at each place, by its number. A place has the same number in every dump.
  std::vector<Amount> measure(const HeapGraph& graph, const PathTree& tree);

  Steps path_of(std::size_t place) const;

 private:
  struct Place {
    std::size_t before = 0;
    Step step;
    std::size_t depth = 0;
  };

  std::size_t after(std::size_t before, Step step);

  std::vector<Place> places_{1};
  std::map<std::pair<std::size_t, Step>, std::size_t> numbers_;
};

}  // namespace tessera::experiments::dumps
