#pragma once

#include <tessera/runtime/collectors/concurrent/healing.hpp>
#include <tessera/runtime/collectors/concurrent/tracer.hpp>

namespace tessera::internals::concurrent {

/// What a flip is to do.
struct FlipPlan {
  bool promotes_in_place = false;  // and otherwise it evacuates the young generation
  std::size_t batches = 0;
  Destinations destinations;

  bool moves_objects() const { return !promotes_in_place || batches != 0; }
};

enum class Worker : bool { background, mutator };

/// Takes a heap's evacuations through their stages, one evacuation at a time.
///
/// No thread owns an evacuation, since on a busy machine only the mutators have cores. Any attached
/// thread may advance it a little: several at once by tracing, and one at a time by any other step.
class EvacuationCycle {
 public:
  /// The threads that may trace at once.
  static std::size_t tracers_for(const HeapOptions& options) { return 2 * options.gc_workers; }

  /// Its writers of the remembered sets begin at `first_writer`.
  EvacuationCycle(Toolkit& toolkit, BatchedGenerations& generations, Marker& marker,
                  std::size_t first_writer);

  Stage stage() const { return shared_.stage.load(); }
  bool is_under_way() const { return stage() != Stage::idle && stage() != Stage::freed; }

  /// How many flips have moved objects.
  std::uint64_t count() const { return count_.load(); }

  /// The Coordinator calls these two while the world runs, to save the next flip work. The first is
  /// for one that will promote in place. The second must come just before one that moves objects.
  void arm_young();
  void prepare(const FlipPlan& plan, bool is_marking);

  /// The heap must be idle.
  void flip(Pause& pause, const FlipPlan& plan, Cause cause);

  /// For the pause of a flip that moved nothing: adds what has been logged since then to its work.
  void retire_log(Pause& pause);

  /// For a later pause: does all that is left of such a flip's work.
  void finish_walk(const Pause& pause);

  /// Works until `stop` says so, or the stage changes. It may pause. False if there was nothing
  /// that this thread could do. `helpers` more threads come from the pool, if there is tracing to
  /// do.
  bool advance(MutatorState& self, Worker worker, const WorkPool::Stop& stop, unsigned helpers = 0);

  /// Waits, as a safe thread, for another thread to get further.
  void await_progress(MutatorState& self, Duration at_most);

  /// The progress of the evacuation under way.
  Duration work_done(Worker by) const { return Duration{work_.at(static_cast<std::size_t>(by))}; }
  Duration work_done() const { return work_done(Worker::background) + work_done(Worker::mutator); }
  std::size_t copied_bytes() const { return shared_.copied_bytes.load(std::memory_order_relaxed); }
  std::size_t unfreed_regions() const { return shared_.from.unfreed_regions(); }
  Cause cause() const { return cause_; }

  struct Result {
    EvacuationTotals totals;
    std::size_t early_bytes = 0;
    const EvacuationRecord& record;
  };

  /// Makes a freed evacuation idle, and puts its figures in the record of this pause.
  Result conclude(Pause& pause);

 private:
  struct alignas(kCacheLine) Seat {
    std::atomic<bool> is_taken = false;
    std::optional<Tracer> tracer;
  };

  enum class Traced : std::uint8_t { no_seat, interrupted, ran_out };

  void promote_young(Pause& pause);
  void evacuate_roots(Pause& pause);
  Tracer& tracer(std::size_t seat);
  Traced trace(Worker worker, const WorkPool::Stop& stop, WorkPool::WhenIdle when_idle);
  bool step(MutatorState& self, Stage stage, const WorkPool::Stop& stop);
  bool has_work_in_sight() const;
  bool end_walk();
  bool end_trace(MutatorState& self);
  void try_to_end_trace(Pause& pause);
  void clear_some(MutatorState& self, const WorkPool::Stop& stop);
  void free_some(const WorkPool::Stop& stop);
  void end_phase();
  void enter(Stage next);

  Toolkit& toolkit_;
  BatchedGenerations& generations_;
  Marker& marker_;
  TraceState shared_;
  Healing healing_{shared_};
  std::size_t first_writer_;
  std::vector<Seat> seats_;
  std::atomic<std::uint64_t> count_ = 0;

  // The flip sets these.
  Cause cause_ = Cause::allocation;
  std::size_t early_bytes_ = 0;

  // For the thread that is taking a step.
  std::atomic<bool> is_stepping_ = false;
  bool has_fetched_grey_ = false;
  std::size_t references_cleared_ = 0;
  Clock::time_point phase_start_;

  std::array<std::atomic<Duration::rep>, 2> work_{};  // by Worker
  Signal stage_changes_;
};

}  // namespace tessera::internals::concurrent
