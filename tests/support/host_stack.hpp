#pragma once

#include <tessera/regions/internal_names.hpp>
#include <tessera/runtime/heap.hpp>

namespace tessera::test {

/// A host's stack that knows how much of it is unchanged.
struct Stack {
  explicit Stack(Mutator& m)
      : roots{m, "a stack", [this](RootVisitor& visitor) {
                visitor.visit_stack(slots, std::exchange(unchanged, slots.size()));
              }} {}

  void pop_to(std::size_t depth) {
    slots.resize(depth);
    unchanged = std::min(unchanged, depth);
  }

  std::vector<Ref> slots;
  std::size_t unchanged = 0;
  HostRoots roots;
};

}  // namespace tessera::test
