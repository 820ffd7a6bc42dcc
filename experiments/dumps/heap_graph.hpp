#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace tessera::experiments::dumps {

using Vertex = std::uint32_t;

/// It stands for all roots together, and has an edge for each.
inline constexpr Vertex kRoots = 0;
inline constexpr Vertex kNoVertex = ~Vertex{0};

struct Edge {
  Vertex to = kRoots;
  std::uint32_t slot = 0;
};

struct VertexType {
  static constexpr std::uint32_t kNoSlot = ~0U;

  std::string name;
  std::vector<std::string> slots{};  // of a record, or of one element of an array of records
  bool is_array = false;
  bool is_object = true;  // and not the roots, or a class of the dump
  std::uint32_t weak_slot = kNoSlot;

  /// Such as "left", "[7]" or "[7].key". With no index, such as "[].key".
  std::string slot_name(std::uint32_t slot, bool has_index = true) const {
    if (!is_array) return slots.at(slot);
    const std::string index = has_index ? std::to_string(slot / slots_each()) : "";
    return '[' + index + ']' + (slots.empty() ? "" : '.' + slots[slot % slots_each()]);
  }
  std::size_t slots_each() const { return std::max<std::size_t>(slots.size(), 1); }
};

/// A dump's objects, with the edges of each lying together.
struct HeapGraph {
  std::vector<VertexType> types;
  std::vector<std::uint32_t> type_numbers;  // by vertex, as are the next two
  std::vector<std::uint64_t> bytes;
  std::vector<std::size_t> first_edge;  // and last, the end of them all
  std::vector<Edge> edges;

  Vertex size() const { return static_cast<Vertex>(first_edge.size() - 1); }
  const VertexType& type_of(Vertex vertex) const { return types[type_numbers[vertex]]; }
  std::span<const Edge> edges_of(Vertex vertex) const {
    return {edges.data() + first_edge[vertex], edges.data() + first_edge[vertex + 1]};
  }
};

}  // namespace tessera::experiments::dumps
