// The reference-counting collector. It is deferred: roots change no count until a pause. It is
// coalescing: however often a slot is written between two pauses, the barrier logs it once, with
// the reference that it held at the first of them. New objects have no count and log nothing.
//
// When the heap is full, a pause counts up what the roots and the logged slots refer to now, and
// counts down what they referred to before. An object that gets its first count has its own slots
// counted, and one that loses its last has them counted down. A new object that nothing reached is
// never touched. The sweep then makes holes of all that has no count. No object moves.
//
// A dead cycle keeps its counts up. So when a pause leaves less than half the room that the last
// trace did, a backup trace follows: it forgets all counts and counts afresh from the roots.

#include <numeric>

#include <tessera/runtime/collectors/refcount/count_verification.hpp>
#include <tessera/runtime/collectors/toolkit/collector_kind.hpp>
#include <tessera/runtime/collectors/toolkit/marker.hpp>
#include <tessera/runtime/collectors/toolkit/non_moving.hpp>

namespace tessera::internals {
namespace {

using namespace refcount;

class Refcount final : public NonMoving<StopTheWorld> {
 public:
  explicit Refcount(Toolkit& tools) : NonMoving{tools} {}

 private:
  bool collect_part(const Team& team) override {
    team.pause().record().kind = PauseKind::counting;
    count_and_sweep(team, false, SoftPolicy::kKeepAll);
    return room({}) >= room_after_full_ / 2;
  }

  Survivors collect_all(const Team& team, const FullCollection& how) override {
    const bool traces = toolkit.options.backup_trace;
    count_and_sweep(team, traces, how.soft_cutoff);
    const Survivors counted{counted_bytes(), toolkit.pause_discovery.oldest_soft_kept()};
    if (!traces) measure_leak(team, counted.live_bytes);
    return counted;
  }

  void after_sizing(MemoryRequest /*waiting*/) override { room_after_full_ = room({}); }

  void count_and_sweep(const Team& team, bool is_trace, std::uint64_t soft_cutoff) {
    ReferenceProcessing references;
    counter_.begin(team, is_trace, soft_cutoff);
    counter_.increment(team);
    counter_.decrement(team);
    counter_.process_references(team, references);

    sweep_and_make_old(team, {counts_.counted(),
                              [&](RegionIndex region) { return counts_.live_bytes()[region]; }});
    references.deliver(team.pause(), toolkit.references);
  }

  /// Marks, only to see how much of what is counted cannot be reached.
  void measure_leak(const Team& team, std::size_t counted) {
    marker_.begin(team, SoftPolicy::kKeepAll);
    marker_.work_in_pause(team);
    leaked_bytes_ = counted - marker_.survivors().live_bytes;
    marker_.clear(team);
    team.pause().record().figures["leaked_bytes"] = static_cast<double>(leaked_bytes_);
  }

  std::size_t counted_bytes() {
    return std::reduce(counts_.live_bytes().begin(), counts_.live_bytes().end());
  }

  std::string shortage_note() override {
    if (leaked_bytes_ == 0) return NonMoving::shortage_note();
    return " (with no backup trace, " + format_size(leaked_bytes_) + " of that has leaked)";
  }

  void verify(Pause& pause) override { verify_counts(regions, toolkit.barrier, counts_, pause); }

  Counter counter_{toolkit};
  Counts& counts_ = counter_.counts();
  Marker marker_{toolkit};
  std::size_t room_after_full_ = toolkit.sizing.bytes();
  std::size_t leaked_bytes_ = 0;
};

}  // namespace

CollectorKind refcount_kind() {
  return {"refcount", "deferred, coalescing reference counts, with a backup trace for cycles",
          create_collector<Refcount>,
          [](HeapOptions& options) {
            return Properties{.traces = options.backup_trace,
                              .never_moves = true,
                              .compacts = false,
                              .sweeps = true,
                              .counts_references = true,
                              .needs_field_log = true,
                              .heap_factor = options.backup_trace ? 1.0 : 3.0};
          },
          shaping_options_but({"backup-trace"})};
}

}  // namespace tessera::internals
