#pragma once

#include <tessera/runtime/references/handle_table.hpp>
#include <tessera/runtime/references/reference.hpp>
#include <tessera/runtime/references/soft_policy.hpp>
#include <tessera/runtime/threads/signal.hpp>
#include <tessera/runtime/world/pause.hpp>

namespace tessera::internals {

/// A trace, as reference processing sees it.
class Liveness {
 public:
  virtual ~Liveness() = default;

  /// Whether the object lies in the traced area. Everything outside it counts as strongly reached.
  virtual bool covers(Address object) const = 0;
  virtual Reach reach(Address object) const = 0;
};

/// A reference in the handle table that knows its own handle.
template <Role Kind>
struct Registration : InternalReference<Kind> {
  using Base = InternalReference<Kind>;
  using Base::Base;

  std::uint64_t handle = 0;
};

/// Takes over when the collector is done with one of the runtime's own references. The calls come
/// from a thread that may use Fields and must not collect, and that may be in a pause.
class ReferenceOwner {
 public:
  virtual ~ReferenceOwner() = default;
  virtual void deliver(Address /*reference*/, Reach /*target*/) {}

  /// In a pause: marking starts, and will count whatever is made from now on as alive.
  virtual void before_marking() {}

  /// A trace of the whole heap is over, and nothing will read its dead objects any more. `poll`
  /// must be called often, with no lock held.
  virtual void unload(const std::function<void()>& /*poll*/) {}
};

/// What a heap's Reference objects, and the collector that clears them, have in common.
class References {
 public:
  explicit References(World& world);

  HandleTable& handles() { return handles_; }
  SoftPolicy& soft_policy() { return soft_policy_; }
  Signal& queue_signal() { return queue_signal_; }

  /// Each collection calls this first. It may store to the heap, and hands in what that logs.
  void tick(Pause& pause);

  /// The trace that is running beside the mutators, if any.
  const Liveness* marking() const { return marking_; }
  void set_marking(const Pause& /*pause*/, const Liveness* trace) { marking_ = trace; }

  /// Follows that if the trace covers the whole heap, so that `unload` will come after it.
  void before_whole_marking(const Pause& pause);

  /// The finished trace whose references are being cleared beside the mutators, if any. Ending that
  /// is a release, which publishes the cleared slots.
  const Liveness* clearing() const { return clearing_.load(std::memory_order_acquire); }
  void set_clearing(const Liveness* trace) { clearing_.store(trace, std::memory_order_release); }

  void add_owner(ReferenceOwner& owner, std::initializer_list<Role> roles = {});

  /// Passes on a reference that has been processed: to its queue, or to its owner.
  void deliver(Address reference, Reach target);
  void unload(const std::function<void()>& poll = [] {});

  /// The class object that an instance of this type keeps alive, for a tracer.
  Ref class_of(TypeId type) const;

  /// How many classes could be unloaded.
  std::atomic<std::size_t>& unloadable_classes() { return unloadable_classes_; }

 private:
  HandleTable handles_;
  SoftPolicy soft_policy_;
  Clock::time_point origin_ = Clock::now();
  const Liveness* marking_ = nullptr;
  std::atomic<const Liveness*> clearing_ = nullptr;
  std::vector<ReferenceOwner*> owners_;
  std::array<ReferenceOwner*, static_cast<std::size_t>(Role::class_anchor) + 1> owner_by_role_{};
  alignas(kCacheLine) Signal queue_signal_;
  std::atomic<std::size_t> unloadable_classes_ = 0;
};

}  // namespace tessera::internals
