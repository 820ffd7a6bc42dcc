#pragma once

#include <span>
#include <unordered_map>

#include <tessera/experiments/traces/compiler/code_writer.hpp>
#include <tessera/experiments/traces/compiler/lookahead.hpp>

namespace tessera::traces {

/// An object of the shadow heap. Zero is null.
using Node = std::uint32_t;
using Register = std::uint32_t;

struct Edge {
  Node holder = 0;
  std::uint32_t slot = 0;

  bool operator==(const Edge&) const = default;
};

struct ShadowSlot {
  Node target = 0;
  Uses uses;
};

struct ShadowObject {
  std::uint32_t type = 0;
  std::uint32_t length = 0;
  std::vector<ShadowSlot> slots;

  // Paths keeps these.
  Future future = Future::none;
  Edge parent;
  std::array<Edge, 2> spare_parents;  // the latest other referrers, which may have changed since
  std::uint32_t children = 0;
  std::uint32_t needs = 0;  // one if it has a future, and one for each child that has needs

  /// Registers keeps a list of those that hold it.
  Register first_register = 0;
};

/// The compiler's copy of the replay's heap: the same graph, with no data.
class ShadowHeap {
 public:
  explicit ShadowHeap(std::span<const ObjectType> types) : types_{types} {}

  ShadowObject& operator[](Node node) { return objects_[node]; }
  const ObjectType& type_of(Node node) const { return types_[objects_[node].type]; }
  std::span<ShadowObject> objects() { return objects_; }

  Node add(std::uint32_t type, std::uint32_t length);

  Node target_of(Edge edge) const {
    const std::vector<ShadowSlot>& slots = objects_[edge.holder].slots;
    return edge.slot < slots.size() ? slots[edge.slot].target : 0;
  }

  /// A reference's target is in no slot, since no path may lead through it. But a collection keeps
  /// the target of a soft reference, and one that awaits its finalizer.
  void set_target(Node reference, Node target);

  /// Visits each object of the queue, which `visit` may lengthen. A search in this order knows its
  /// next objects, so it need not wait for memory.
  void breadth_first(const std::vector<Node>& queue, const auto& visit) {
    constexpr std::size_t kAhead = 8;
    for (std::size_t next = 0; next < queue.size(); ++next) {
      if (next + 2 * kAhead < queue.size()) {
        __builtin_prefetch(&objects_[queue[next + 2 * kAhead]]);
        __builtin_prefetch(objects_[queue[next + kAhead]].slots.data());
      }
      visit(queue[next], objects_[queue[next]]);
    }
  }

  struct Survivors {
    std::vector<std::uint64_t> by_type;
    std::uint64_t bytes = 0;
    std::uint64_t objects_and_slots = 0;
  };

  /// Frees what these do not reach.
  Survivors collect(std::span<const Node> roots);

  std::uint64_t checksum(std::span<const Node> roots) const;

 private:
  std::span<const ObjectType> types_;
  std::vector<ShadowObject> objects_{1};
  std::vector<Node> free_;
  std::unordered_map<Node, Node> kept_targets_;
};

}  // namespace tessera::traces
