#pragma once

#include <tessera/runtime/collectors/toolkit/marker.hpp>
#include <tessera/runtime/collectors/toolkit/workers/collector_thread.hpp>

namespace tessera::internals {

class CycleSteps;

enum class CyclePhase : std::uint8_t {
  idle,
  marking,
  clearing,      // of references
  following_up,  // unloading, and the collector's FollowUp
  reclaiming,    // the cycle's thread is done, and young pauses free the rest of the garbage
};

/// Work of a collector's own that comes after the cleanup pause, and that mutators may assist.
class FollowUp {
 public:
  virtual ~FollowUp() = default;

  /// Works until no work is to be had. False if `stop` ended it first.
  virtual bool work(std::size_t worker, const WorkPool::Stop& stop,
                    WorkPool::WhenIdle when_idle) = 0;
  virtual WorkPool& pool() = 0;
  virtual bool is_complete() const = 0;

  /// From 0 to 1.
  virtual double progress() const = 0;
};

/// The state of a heap's marking cycles, the thread that runs them, and the mutators that assist
/// it.
class MarkingCycle {
 public:
  /// The threads that may do its work at once: its own, and mutators that assist.
  static std::size_t workers_for(const HeapOptions& options);

  /// What a cycle has found, and how long its own threads would have taken with no assists.
  struct Result {
    Survivors survivors;
    std::size_t traced_bytes = 0;
    std::size_t regions_after_cleanup = 0;
    Duration unassisted{};
  };

  /// `run` takes one cycle through its steps. `on_reclaimed` comes in the pause that frees the last
  /// of its garbage: the cleanup, or after a follow-up the pause that calls `finish`.
  using OnReclaimed = std::function<void(Pause&, const Result&)>;
  MarkingCycle(Toolkit& toolkit, Marker& marker, std::function<void(CycleSteps&)> run,
               OnReclaimed on_reclaimed);

  void start_thread();
  void stop_thread();

  CyclePhase phase() const { return phase_.load(); }
  bool is_tracing() const {
    const CyclePhase now = phase();
    return now == CyclePhase::marking || now == CyclePhase::clearing;
  }
  bool is_concurrent() const {
    const CyclePhase now = phase();
    return now != CyclePhase::idle && now != CyclePhase::reclaiming;
  }

  bool is_own_thread(const MutatorState& thread) const { return thread_.is(thread); }
  std::size_t regions_after_cleanup() const { return result_.regions_after_cleanup; }

  /// How many cycles have started, and how many major ones.
  std::uint64_t count() const { return count_.load(); }
  std::uint64_t major_count() const { return major_count_.load(); }

  /// Of the cycle that is under way, or else of the last.
  bool is_minor() const { return is_minor_; }

  /// Takes the snapshot. Without the option `concurrent_marking`, it runs all the steps too.
  void start(const Team& team, const std::optional<MinorScope>& minor);

  /// Ends a cycle that is reclaiming.
  void finish(Pause& pause);

  /// Gives up whatever is under way, and clears its marks.
  void abandon(const Team& team);

  /// From 0 to 1, if the cycle has this much to trace.
  double progress(double expected_live) const;

  enum class Assist : std::uint8_t { refused, ran_out, interrupted };
  static constexpr double kShortestAssist = 0.05;

  /// A mutator does some of the cycle's work.
  Assist assist(MutatorState& self, double share_of_goal);

  /// Assists, or sleeps, until the concurrent phase that is under way ends.
  void await_phase_end(MutatorState& self, Clock::time_point deadline = Clock::time_point::max());

 private:
  friend class CycleSteps;

  void run_thread();
  void report_reclaimed(Pause& pause);
  bool work(CyclePhase phase, std::size_t worker, const WorkPool::Stop& stop,
            WorkPool::WhenIdle when_idle);
  void enter(CyclePhase phase);

  Toolkit& toolkit_;
  Marker& marker_;
  std::function<void(CycleSteps&)> run_;
  OnReclaimed on_reclaimed_;
  unsigned cores_;
  unsigned own_workers_;
  std::vector<std::atomic<bool>> is_worker_taken_;

  // These change only in pauses.
  Clock::time_point start_time_;
  bool is_minor_ = false;
  FollowUp* follow_up_ = nullptr;
  Result result_;

  std::atomic<bool> has_assisted_clearing_ = false;

  // The cycle's thread does not rest if an assist has found no work since its last turn, or while
  // mutators sleep until the phase ends.
  std::atomic<bool> has_idle_assistant_ = false;
  std::atomic<unsigned> sleepers_ = 0;

  std::atomic<Duration::rep> work_time_ = 0;
  std::atomic<CyclePhase> phase_ = CyclePhase::idle;
  std::atomic<std::uint64_t> count_ = 0;
  std::atomic<std::uint64_t> major_count_ = 0;
  Signal phase_changes_;
  CollectorThread thread_{toolkit_.world, "marking"};
};

}  // namespace tessera::internals
