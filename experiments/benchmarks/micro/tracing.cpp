// Copying and marking, by the shape of the data and the number of workers, beside memcpy.

#include <tessera/experiments/benchmarks/micro/bench.hpp>
#include <tessera/workloads/rng.hpp>

namespace tessera::micro {
namespace {

using Objects = ReferenceArray<Object>;

// Garbage lies between the objects, and the data no longer fits the caches: as in a real Eden.
constexpr std::size_t kLiveBytes = 8_MiB;
constexpr std::size_t kGarbageBytes = 64_MiB;

/// Makes about kLiveBytes, and says how many objects that is.
using Shape = Ptr<Object> (*)(Mutator&, std::size_t& objects);

Ptr<Object> tree(Mutator& m, std::size_t& objects) {
  objects = kLiveBytes / 16 - 1;
  return workloads::bottom_up(m, static_cast<unsigned>(std::bit_width(objects)) - 1, 0);
}

/// A table of chains, each made at a random time.
Ptr<Object> scattered(Mutator& m, std::size_t& objects) {
  constexpr unsigned kBuckets = 1 << 16;
  objects = kLiveBytes / 16;
  workloads::Rng rng{1, 0};
  const Local table{m, m.make_array<Field<TreeNode>>(kBuckets)};
  for (std::size_t i = 1; i < objects; ++i) {
    const unsigned bucket = rng.below(kBuckets);
    table[bucket] = m.make<TreeNode>(table[bucket].get(), nullptr, bucket);
    m.make_array<std::uint8_t>(40);
  }
  return table;
}

/// Small arrays that each point to a few earlier ones, so that most edges lead to an object twice.
Ptr<Object> shared(Mutator& m, std::size_t& objects) {
  objects = kLiveBytes / Objects::size_for(16);
  workloads::Rng rng{1, 0};
  const Local all{m, m.make_array<Field<Object>>(objects)};
  for (unsigned i = 0; i < all->size(); ++i) {
    const Ptr branch = m.make_array<Field<Object>>(16);
    for (int edge = 0; edge < 3; ++edge) branch[rng.below(16)] = all[rng.below(i)];
    all[i] = branch;
  }
  return all;
}

Ptr<Object> buffers(Mutator& m, std::size_t& objects) {
  objects = kLiveBytes / 4_KiB;
  const Local all{m, m.make_array<Field<Object>>(objects)};
  for (std::size_t i = 0; i < objects; ++i) all[i] = m.make_array<std::uint8_t>(4_KiB - 8);
  return all;
}

/// The time is that of one phase of the pause. Marking finds the data as a young pause has left it.
void trace(benchmark::State& state, Shape shape, std::string_view phase) {
  Bench bench{"--pause-workers " + std::to_string(state.range(0))};
  const Recorder recorder{bench.heap.events()};
  Mutator& m = bench.m;
  std::size_t objects = 0;
  std::size_t bytes = 0;
  for (auto _ : state) {
    m.collect();
    const Local data{m, shape(m, objects)};
    for (std::size_t made = 0; made < kGarbageBytes; made += 2_KiB) m.make_array<std::byte>(2_KiB);
    m.collect(Collection::young);
    bytes = recorder.pauses().back().copied_bytes;
    if (phase == "mark") m.collect();
    const std::vector<PhaseRecord> phases = recorder.pauses().back().phases;
    state.SetIterationTime(
        in_seconds(std::ranges::find(phases, phase, &PhaseRecord::name)->duration));
  }
  report_each(state, "object", objects);
  report_each(state, "byte", bytes);
}

const bool traces_are_registered = [] {
  using Named = std::pair<std::string, Shape>;
  for (const char* phase : {"evacuate", "mark"}) {
    for (const auto& [name, shape] : {Named{"tree", tree}, Named{"scattered", scattered},
                                      Named{"shared", shared}, Named{"buffers", buffers}}) {
      benchmark::RegisterBenchmark((phase + ("/" + name)).c_str(), trace, shape, phase)
          ->ArgName("workers")
          ->DenseRange(1, 2)
          ->UseManualTime()
          ->Iterations(5)
          ->Unit(benchmark::kMillisecond);
    }
  }
  return true;
}();

void copy_with_memcpy(benchmark::State& state) {
  const std::vector<std::byte> from(kGarbageBytes);
  std::vector<std::byte> to(kGarbageBytes);
  std::size_t at = 0;
  for (auto _ : state) {
    std::memcpy(&to[at], &from[at], kLiveBytes);
    benchmark::ClobberMemory();
    at = (at + kLiveBytes) % kGarbageBytes;
  }
  report_each(state, "byte", kLiveBytes);
}
BENCHMARK(copy_with_memcpy)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace tessera::micro
