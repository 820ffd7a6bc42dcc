#pragma once

#include <condition_variable>
#include <thread>

#include <tessera/runtime/collectors/regional/pacing.hpp>
#include <tessera/runtime/collectors/regional/rebuild.hpp>

namespace tessera::regional {

enum class CyclePhase : std::uint8_t { idle, marking, clearing, rebuilding, compacting };

/// Finds the garbage in the old generation, on a thread of its own, and prepares the mixed pauses.
class MarkingCycle {
 public:
  /// The threads that may do its work at once: its own, and mutators that help.
  static std::size_t lanes_for(const HeapOptions& options);

  MarkingCycle(Toolkit& toolkit, BatchedGenerations& generations, Marker& marker, Pacing& pacing);
  ~MarkingCycle() { stop(); }
  MarkingCycle(const MarkingCycle&) = delete;
  MarkingCycle& operator=(const MarkingCycle&) = delete;

  /// Waits for the thread to end.
  void stop();

  CyclePhase phase() const { return phase_.load(); }
  bool is_concurrent() const {
    const CyclePhase now = phase();
    return now != CyclePhase::idle && now != CyclePhase::compacting;
  }

  /// How many cycles have started.
  std::uint64_t count() const { return count_.load(); }

  /// The young generation must be empty, the old regions closed, and every old slot armed. Without
  /// `concurrent_marking` this does all that comes before the mixed pauses.
  void start(const Team& team);

  /// The last batch has been compacted.
  void finish();

  /// Gives up whatever is under way, and clears the marks.
  void abandon(const Team& team);

  /// A mutator that allocates faster than the cycle progresses does a little of its work.
  void assist_if_behind(MutatorState& self);

  /// Helps, or sleeps, until the concurrent phase that is under way ends.
  void await_phase_end(MutatorState& self);

 private:
  /// What the cycle's thread knows of the cycle that it is running.
  struct Run {
    CycleRecord record;
    CyclePhase phase = CyclePhase::marking;
  };

  enum class Help : std::uint8_t { refused, ran_out, interrupted };

  void run_thread();
  bool run(Run& cycle);
  bool reach(const Run& cycle, CyclePoint point);
  bool concurrent(Run& cycle, std::string_view name);
  bool pause_remark(Run& cycle);
  static void timed(Run& cycle, std::string_view phase, const std::function<void()>& work);
  bool concurrent_clear(Run& cycle);
  bool concurrent_starts(Run& cycle);
  void adopt_marks(RegionIndex region);
  bool pause_cleanup(Run& cycle);
  void poll();
  void run_in_pause(const Team& team);
  void clean_up(const Team& team, CycleRecord& cycle);
  void reclaim_unmarked(const Team& team, CycleRecord& cycle);
  bool is_current(const Run& cycle) const;

  bool work(CyclePhase phase, std::size_t lane, const Marker::Stop& stop,
            WorkPool::WhenIdle when_idle);
  Help help(MutatorState& self, double goals);
  double progress() const;
  void enter(CyclePhase phase);

  Toolkit& toolkit_;
  BatchedGenerations& generations_;
  Marker& marker_;
  Pacing& pacing_;
  Rebuild rebuild_;
  unsigned own_lanes_;
  std::vector<std::atomic<bool>> is_lane_taken_;

  // Set in the pause that starts a cycle.
  Clock::time_point start_time_;
  double room_at_start_ = 0;
  double expected_live_ = 0;
  std::atomic<bool> has_helped_to_clear_ = false;
  std::atomic<Duration::rep> work_time_ = 0;

  std::mutex mutex_;  // for waiting; what a thread may wait for changes under it
  std::condition_variable changed_;
  std::atomic<CyclePhase> phase_ = CyclePhase::idle;
  std::atomic<std::uint64_t> count_ = 0;
  std::atomic<bool> is_closing_ = false;

  MutatorState self_{toolkit_.world, toolkit_.world.logs(), "marking"};
  std::jthread thread_;
};

}  // namespace tessera::regional
