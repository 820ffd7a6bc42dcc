#pragma once

#include <tessera/barriers/loads/load_barrier.h>
#include <tessera/regions/object/address.hpp>

namespace tessera::internals {

/// Whether a load of a Reference's target keeps that target alive.
enum class WeakLoad : bool { peek, get };

/// The slow paths of one heap's load barrier. They run on the thread that loads, and must not
/// collect, poll or throw.
class LoadBarrier {
 public:
  virtual ~LoadBarrier() = default;

  /// `value` was read from `slot`, and lies in a guarded range. Returns where that object now is.
  virtual Ref heal(Ref& slot, Ref value) = 0;

  /// Reads the slot of a Reference's target, while the gate is open. What a `peek` returns may
  /// only be compared.
  virtual Ref load_weak(const Ref& slot, WeakLoad kind) = 0;

  /// Loads of references to this range take the slow path, or no longer do. It is rounded outwards
  /// to 64 KiB.
  static void guard(Range range, bool is_guarded);

  /// Keeps the gate open while it lasts.
  class OpenGate : detail::NonCopyable {
   public:
    OpenGate();
    ~OpenGate();
  };

  /// Pairs with the release that closes the gate, which publishes the slots that were cleared.
  static bool is_gate_open() {
    return __atomic_load_n(&tessera_private_gate, __ATOMIC_ACQUIRE) == 0;
  }

  /// Passes the load on to the barrier of this thread's heap, if that has one.
  static Ref load_weak_slowly(const Ref& slot, WeakLoad kind);
};

}  // namespace tessera::internals
