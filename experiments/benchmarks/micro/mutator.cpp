// What a program pays between pauses: allocation, barriers and roots.

#include <cstdlib>

#include <tessera/experiments/benchmarks/micro/bench.hpp>

namespace tessera::micro {
namespace {

constexpr std::size_t kBatch = 1000;

template <std::size_t Size>
struct Plain {
  std::array<std::uint32_t, (Size - kHeaderSize) / 4> words;
};

// With the zeroing, and with the pauses that free the objects.
template <std::size_t Size>
void allocate(benchmark::State& state) {
  Bench bench;
  for (auto _ : state) {
    for (std::size_t i = 0; i < kBatch; ++i) benchmark::DoNotOptimize(bench.m.make<Plain<Size>>());
  }
  report_each(state, "object", kBatch);
}
BENCHMARK(allocate<16>);
BENCHMARK(allocate<64>);
BENCHMARK(allocate<256>);

// This program links jemalloc. With one object at a time, it never leaves its thread's cache.
void malloc_and_free(benchmark::State& state) {
  std::vector<void*> held(static_cast<std::size_t>(state.range(1)));
  for (auto _ : state) {
    for (void*& block : held) block = std::malloc(static_cast<std::size_t>(state.range(0)));
    benchmark::ClobberMemory();
    for (void* block : held) std::free(block);
  }
  report_each(state, "object", held.size());
}
BENCHMARK(malloc_and_free)->ArgNames({"bytes", "held"})->ArgsProduct({{16, 64, 256}, {1, kBatch}});

enum class Holder : std::uint8_t { young, old, old_while_marking };

/// Stores one young object into every `stride`th slot of an array, twice. The first round takes the
/// barrier's slow path if it has one, and `timed_round` says which round counts.
void store(benchmark::State& state, const char* barrier, Holder holder, std::size_t stride,
           int timed_round) {
  if (kBarriersBuilt != "any" && kBarriersBuilt != barrier) return state.SkipWithError("not built");
  Bench bench{std::string{"--collector "} + (kBarriersBuilt == "none" ? "semispace" : "regional") +
              " --barrier " + barrier};
  Mutator& m = bench.m;
  Local<ReferenceArray<TreeNode>> slots{m};
  if (holder != Holder::young) slots = m.make_array<Field<TreeNode>>(kBatch * stride);
  if (holder == Holder::old_while_marking) bench.heap.controls().hold_at(CyclePoint::before_remark);
  for (auto _ : state) {
    m.collect(holder == Holder::old_while_marking ? Collection::start_marking : Collection::young);
    if (holder == Holder::young) slots = m.make_array<Field<TreeNode>>(kBatch * stride);
    const Ptr value = m.make<TreeNode>();
    Field<TreeNode>* const first = slots->data();
    for (int round = 1; round <= 2; ++round) {
      const auto start = Clock::now();
      for (std::size_t i = 0; i < kBatch; ++i) first[i * stride] = value;
      if (round == timed_round) state.SetIterationTime(in_seconds(Clock::now() - start));
    }
  }
  report_each(state, "store", kBatch);
}

const bool stores_are_registered = [] {
  constexpr std::size_t kCard = CardTables::kCardSize / sizeof(Ref);
  const auto add = [](const std::string& name, auto... arguments) {
    benchmark::RegisterBenchmark(("store/" + name).c_str(), store, arguments...)
        ->UseManualTime()
        ->Iterations(300);
  };
  if (kBarriersBuilt == "none") add("none", "none", Holder::young, 1U, 2);
  add("field/young", "field", Holder::young, 1U, 2);
  add("field/logged_before", "field", Holder::old, 1U, 2);
  add("field/slow", "field", Holder::old, 9U, 1);
  add("field/slow_while_marking", "field", Holder::old_while_marking, 9U, 1);
  add("card/same_region", "card", Holder::young, 1U, 2);
  add("card/dirty_before", "card", Holder::old, 1U, 2);
  add("card/slow", "card", Holder::old, kCard, 1);
  add("card/while_marking", "card", Holder::old_while_marking, 1U, 2);
  return true;
}();

template <class Root>
void root(benchmark::State& state) {
  Bench bench;
  const Ptr object = bench.m.make<TreeNode>();
  for (auto _ : state) {
    const Root rooted{bench.m, object};
    benchmark::ClobberMemory();
  }
}
BENCHMARK(root<Local<TreeNode>>);
BENCHMARK(root<Global<TreeNode>>);

void set_global(benchmark::State& state) {
  Bench bench;
  const Ptr object = bench.m.make<TreeNode>();
  Global<TreeNode> global{bench.m};
  for (auto _ : state) global = object;
}
BENCHMARK(set_global);

}  // namespace
}  // namespace tessera::micro
