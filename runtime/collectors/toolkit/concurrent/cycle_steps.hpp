#pragma once

// A cycle finds what was reachable at the pause that started it (SATB). The write barrier hands
// over the first value that each old slot loses after that, so no part of the snapshot can be cut
// off before it is traced. Whatever goes into regions that were free at that pause counts as
// marked.

#include <tessera/runtime/collectors/toolkit/concurrent/marking_cycle.hpp>

namespace tessera::internals {

/// The steps of one marking cycle, which a collector calls in this order. A step's name says
/// whether it runs beside the mutators or stops them.
///
/// A full collection may abandon the cycle at any safepoint. The remaining steps then do nothing,
/// so the caller needs no test between them. With the option `concurrent_marking` off, all of them
/// run inside the pause that started the cycle.
class CycleSteps {
 public:
  virtual ~CycleSteps() = default;

  /// Traces the snapshot, until no work is to be had.
  virtual void concurrent_mark() = 0;

  /// Ends marking, which decides the fate of every reference. False if there was too much left for
  /// half of the pause goal, and marking must go on.
  virtual bool pause_remark() = 0;

  /// Clears and queues the references, and fills the F-Queue. Afterwards the marks are final.
  virtual void concurrent_clear() = 0;

  /// `reclaim` frees what needs no more work, and prepares its follow-up, if it has one.
  using Reclaim = std::function<void(const Team&)>;
  void pause_cleanup(const Reclaim& reclaim, FollowUp* follow_up = nullptr) {
    pause_cleanup({}, reclaim, follow_up);
  }

  /// The same, with work that comes first and needs no pause. From then until that pause the heap
  /// is still, and no thread is asking about the marks. It returns how many regions it has freed.
  using Beforehand = std::function<std::size_t()>;
  virtual void pause_cleanup(const Beforehand& beforehand, const Reclaim& reclaim,
                             FollowUp* follow_up) = 0;

  /// Frees the metadata of dead classes, and sweeps the intern pool. A minor cycle skips it.
  virtual void concurrent_unload() = 0;

  /// The phase is recorded under the first name, or under the second if it runs inside a pause.
  virtual void concurrent_follow_up(std::string_view name, std::string_view name_in_pause) = 0;

  CycleRecord& record() { return record_; }

 private:
  friend class MarkingCycle;

  class Concurrent;
  class InOnePause;

  static CycleRecord run_concurrently(MarkingCycle& cycle);
  static CycleRecord run_in_pause(MarkingCycle& cycle, const Team& team);

  explicit CycleSteps(MarkingCycle& cycle) : cycle_{cycle} {}

  CycleRecord run();
  bool is_current() const;
  void enter(CyclePhase phase) { cycle_.enter(phase_ = phase); }
  void adopt_marks(RegionIndex region);
  void check_marks(Pause& pause);
  void free_beforehand(const Beforehand& beforehand);
  void clean_up(const Team& team, const Reclaim& reclaim, FollowUp* follow_up);

  MarkingCycle& cycle_;
  Toolkit& toolkit_ = cycle_.toolkit_;
  Marker& marker_ = cycle_.marker_;
  CyclePhase phase_ = CyclePhase::marking;
  std::size_t left_beforehand_ = std::numeric_limits<std::size_t>::max();  // regions in use
  CycleRecord record_{
      .id = cycle_.count(), .start = cycle_.start_time_, .minor = cycle_.is_minor()};
};

}  // namespace tessera::internals
