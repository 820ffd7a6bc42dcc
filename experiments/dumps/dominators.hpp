#pragma once

#include <tessera/experiments/dumps/heap_graph.hpp>

namespace tessera::experiments::dumps {

/// For each vertex, the nearest other one that lies on every path to it from kRoots. It is
/// kNoVertex for kRoots, and for what cannot be reached.
std::vector<Vertex> immediate_dominators(const HeapGraph& graph);

}  // namespace tessera::experiments::dumps
