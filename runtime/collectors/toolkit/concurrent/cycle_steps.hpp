#pragma once

// A cycle finds what was reachable at the pause that started it (SATB). The write barrier hands
// over the first value that each old slot loses after that, so no part of the snapshot can be cut
// off before it is traced. Whatever goes into regions that were free at that pause counts as
// marked.

#include <tessera/runtime/collectors/toolkit/concurrent/marking_cycle.hpp>

namespace tessera {

/// The steps of one marking cycle, which a collector calls in this order. A step's name says
/// whether it runs beside the mutators or stops them.
///
/// A full collection may abandon the cycle at any safepoint. The remaining steps then do nothing,
/// so the caller needs no test between them. With the option `concurrent_marking` off, all of them
/// run inside the pause that started the cycle.
class CycleSteps {
 public:
  /// Traces the snapshot, until no work is to be had.
  void concurrent_mark();

  /// Ends marking, which decides the fate of every reference. False if there was too much left for
  /// half of the pause goal, and marking must go on.
  bool pause_remark();

  /// Clears and queues the references, and fills the F-Queue. Afterwards the marks are final.
  void concurrent_clear();

  /// `reclaim` frees what needs no more work, and prepares its follow-up, if it has one.
  void pause_cleanup(const std::function<void(const Team&)>& reclaim,
                     FollowUp* follow_up = nullptr);

  /// Frees the metadata of dead classes, and sweeps the intern pool.
  void concurrent_unload();

  /// The phase's name must begin with "concurrent_".
  void concurrent_follow_up(std::string_view name);

  CycleRecord& record() { return record_; }

 private:
  friend class MarkingCycle;

  /// The team is that of the pause in which the whole cycle runs, or null.
  CycleSteps(MarkingCycle& cycle, const Team* team) : cycle_{cycle}, pause_team_{team} {}

  CycleRecord run();
  bool is_current() const;
  void pass(CyclePoint point);
  void enter(CyclePhase phase) { cycle_.enter(phase_ = phase); }
  void pause(PauseKind kind, const std::function<void(Pause&)>& work);
  void handshake(const std::function<void(MutatorState&)>& action = [](MutatorState&) {});
  void poll();
  void timed(std::string_view name, const std::function<void()>& work);
  void repeat(std::string_view name, const std::function<bool()>& step);
  void work_in_parallel(std::string_view name);
  void clear_references();
  void adopt_marks();

  MarkingCycle& cycle_;
  Toolkit& toolkit_ = cycle_.toolkit_;
  Marker& marker_ = cycle_.marker_;
  const Team* pause_team_;
  CyclePhase phase_ = CyclePhase::marking;
  CycleRecord record_{.id = cycle_.count(), .start = cycle_.start_time_};
};

}  // namespace tessera
