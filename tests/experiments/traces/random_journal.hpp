#pragma once

#include <tessera/experiments/traces/compiler/compiler.hpp>

namespace tessera::test {

struct RandomProgram {
  std::uint64_t seed = 1;
  unsigned threads = 1;
  std::size_t actions = 0;
};

/// Makes up a program, in which threads load, store and copy in one graph, and compiles its journal
/// into `trace`. The counts at its checkpoints come from a model of the graph.
traces::Contents compile_random(const RandomProgram& program, const std::string& trace);

}  // namespace tessera::test
