// What a pause costs when it has nothing to do.

#include <thread>

#include <tessera/experiments/benchmarks/micro/bench.hpp>
#include <tessera/runtime/world/pause.hpp>

namespace tessera::micro {
namespace {

/// Stops and resumes a number of other threads, which poll all the time.
void safepoint_round_trip(benchmark::State& state) {
  Bench bench;
  std::vector<std::jthread> others;
  while (std::ssize(others) < state.range(0)) {
    others.emplace_back([&](const std::stop_token& stop) {
      for (Mutator m{bench.heap}; !stop.stop_requested();) m.poll();
    });
  }
  World& world = bench.heap;
  while (world.mutator_count() <= others.size()) std::this_thread::yield();
  for (auto _ : state) Coordinator{world, bench.m.state()}.pause(Cause::requested, [](Pause&) {});
  bench.m.blocking([&] { others.clear(); });
}
BENCHMARK(safepoint_round_trip)->ArgName("others")->Arg(0)->Arg(1)->UseRealTime();

/// A young pause, in a heap that is a third full of old data.
void empty_pause(benchmark::State& state, const std::string& barrier) {
  if (kBarriersBuilt != "any" && kBarriersBuilt != barrier) return state.SkipWithError("not built");
  const auto size = static_cast<std::size_t>(state.range(0)) * 1_MiB;
  Heap heap{{.size = size,
             .region_size = 1_MiB,
             .barrier = barrier,
             .marking_threshold = 100,
             .read_environment = false}};
  Mutator m{heap};
  const Local held{m, m.make_array<Field<Object>>(size / 3 / 64_KiB)};
  for (std::size_t i = 0; i < held->size(); ++i) held[i] = m.make_array<std::byte>(64_KiB);
  m.collect();
  for (auto _ : state) m.collect(Collection::young);
}

void at_two_sizes(benchmark::internal::Benchmark* registered) {
  registered->ArgName("heap_MiB")->Arg(40)->Arg(4000)->Iterations(2000)->UseRealTime();
}
BENCHMARK_CAPTURE(empty_pause, field, "field")->Apply(at_two_sizes);
BENCHMARK_CAPTURE(empty_pause, card, "card")->Apply(at_two_sizes);

}  // namespace
}  // namespace tessera::micro
