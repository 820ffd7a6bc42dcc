#pragma once

#include <tessera/runtime/collectors/concurrent/trace_state.hpp>

namespace tessera::internals::concurrent {

/// The load barrier's slow path. It gives the program an object's new home, and makes the copy if
/// there is none yet. It then *heals* the slot, so that the next load is fast.
///
/// It remembers no slot. A slot that refers to an original is sure to be visited by a tracer, which
/// remembers it whoever has healed it.
class Healing final : public LoadBarrier, detail::NonCopyable {
 public:
  explicit Healing(TraceState& shared) : shared_{shared} { shared.toolkit.barrier.loads = this; }
  ~Healing() override { shared_.toolkit.barrier.loads = nullptr; }

  Ref heal(Ref& slot, Ref value) override;
  Ref load_weak(const Ref& slot, WeakLoad kind) override;

  /// For the flip: brings a root up to date, with the pause's own thread as the one that loads.
  void heal_root(Ref& root);

  /// Passes on the objects that a thread has forwarded, to be scanned. The thread must be the
  /// caller, or be safe.
  static void hand_in(MutatorState& mutator);

 private:
  struct Part;

  Part& own_part();
  Address home_of(Address object, Stage stage);
  bool is_doomed(Address reference, Address target, Stage stage) const;

  TraceState& shared_;
};

}  // namespace tessera::internals::concurrent
