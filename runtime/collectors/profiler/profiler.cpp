// The collector behind `--profile`: mark-sweep, made to measure the program and not to be fast. It
// notes each buffer that it hands out, and reads every new object once before it can be freed. It
// traces whenever the program has allocated a sixteenth more, so the number of traces grows only
// with the logarithm of the run's length.

#include <tessera/barriers/counting/store_counter.hpp>
#include <tessera/runtime/collectors/profiler/demography.hpp>
#include <tessera/runtime/collectors/toolkit/collector_kind.hpp>
#include <tessera/runtime/collectors/toolkit/non_moving.hpp>

namespace tessera::internals {
namespace profiler {
namespace {

constexpr std::size_t kLeastBetweenTraces = 256_KiB;

// Objects count as born in the order of their buffers, which is true to within one for each thread.
constexpr std::size_t kLargestBuffer = 16_KiB;

class Profiler final : public NonMoving<StopTheWorld> {
 public:
  explicit Profiler(Toolkit& tools) : NonMoving{tools} {}

 private:
  Range try_allocate(MemoryRequest request) override {
    const std::scoped_lock lock{mutex_};
    if (clock_ >= next_trace_) return {};
    request.wanted = std::min(request.wanted, kLargestBuffer);
    const Range memory = NonMoving::try_allocate(request);
    if (memory.empty()) return {};
    unread_.push_back(memory);
    stores_.add_young(memory, clock_);
    clock_ += memory.size();
    return memory;
  }

  // It waits for the next sweep, so that its buffer can be walked to the end.
  void give_back(Range unused) override {
    fill_gap(unused);
    const std::scoped_lock lock{mutex_};
    clock_ -= unused.size();
  }

  Survivors collect_all(const Team& team, const FullCollection& how) override {
    read_new_objects();
    marker_.mark_whole_heap(team, how.soft_cutoff);
    demography_.after_marking(toolkit.marks);
    stores_.forget_unmarked(toolkit.marks);
    sweep(team, {toolkit.marks, [&](RegionIndex i) { return marker_.live_bytes(i); }});
    marker_.clear(team);
    next_trace_ = clock_ + std::max(clock_ / 16, kLeastBetweenTraces);
    report(marker_.survivors().live_bytes);
    return marker_.survivors();
  }

  // Every thread has left by now, and has given back its TLAB.
  void stop_threads() override {
    read_new_objects();
    report(std::nullopt);
  }

  void read_new_objects() {
    for (const Range buffer : std::exchange(unread_, {})) demography_.add_objects(buffer);
  }

  void report(std::optional<std::size_t> live_bytes) {
    Profile profile = demography_.profile();
    profile.live_bytes = live_bytes;
    profile.stores = stores_.counts();
    toolkit.world.events().report(profile);
  }

  Marker marker_{toolkit};
  Demography demography_;
  StoreCounter& stores_ = dynamic_cast<StoreCounter&>(toolkit.barrier);

  std::mutex mutex_;  // for the rest, outside pauses
  std::vector<Range> unread_;
  std::size_t clock_ = 0;
  std::size_t next_trace_ = kLeastBetweenTraces;
};

}  // namespace
}  // namespace profiler

CollectorKind profiler_kind() {
  return {"mark-sweep", "measures what the program allocates and stores",
          create_collector<profiler::Profiler>, [](HeapOptions&) {
            return Properties{.never_moves = true,
                              .compacts = false,
                              .sweeps = true,
                              .needs_field_log = true,
                              .heap_factor = 2};
          }};
}

}  // namespace tessera::internals
