#pragma once

#include <tessera/experiments/dumps/paths.hpp>

namespace tessera::experiments::dumps {

using AmountsByType = std::map<std::string, Amount>;

/// An object in which much of the heap gathers.
struct Holder {
  Steps path;       // empty for the roots together, which hold what has no other holder
  Amount retained;  // all that would be freed with it
  Amount own;       // that, less what other holders within it retain
  AmountsByType own_by_type;
};

/// Every live object belongs to one of them. The largest is first.
std::vector<Holder> holders_in(const HeapGraph& graph, const PathTree& tree);

}  // namespace tessera::experiments::dumps
