#pragma once

// References that do not keep their targets. docs/life-cycle.md gives their rules.

#include <chrono>

#include <tessera/runtime/mutators/roots.hpp>

namespace tessera::internals {

struct ReferenceQueue;

/// How a trace found an object, in rising order.
enum class Reach : std::uint8_t { none, through_finalizer, strong };

/// What all kinds have in common. None of its members collects.
class Reference {
 public:
  /// Like `get() == object`, but it does not keep the target alive during marking.
  bool refers_to(Ptr<Object> object) const { return peek() == object.ref(); }

  /// Clears it without queueing it.
  void clear();

  /// Clears and queues it. False if it has no queue, or was queued before.
  bool enqueue();

  /// For the collector, which clears it first.
  bool add_to_queue();
  bool has_queue() const;

 protected:
  Reference(Ptr<Object> target, Ptr<ReferenceQueue> queue) : target_{target}, queue_{queue} {}

  /// The target, or null if it is cleared or about to be. What `peek` gives may only be compared.
  Ref peek() const { return load_target(WeakLoad::peek); }
  Ref read() const;
  static Ref keep_alive(Ref object);

 private:
  friend struct ReferenceQueue;

  Ref load_target(WeakLoad kind) const;

  Field<Object> target_;
  Field<ReferenceQueue> queue_;  // null once it has been queued
  Field<Reference> next_;

 public:
  using Traced = Fields<&Reference::target_, &Reference::queue_, &Reference::next_>;
};

/// A managed object that collects references as they are cleared, in no promised order.
struct ReferenceQueue {
  /// Null if it is empty. It does not collect.
  Ptr<Reference> poll();

  Field<Reference> head;
  using Traced = Fields<&ReferenceQueue::head>;
  static constexpr Role kRole = Role::plain;
};

/// Takes a reference from the queue, waiting inside `blocking` for up to `timeout`. Null if none
/// came.
Ptr<Reference> wait_for_reference(Mutator& m, Ptr<ReferenceQueue> queue,
                                  std::chrono::nanoseconds timeout);

/// Cleared as soon as its target is no longer strongly or softly reachable.
template <class T>
class Weak : public Reference {
 public:
  using Base = Reference;
  static constexpr Role kRole = Role::weak;

  explicit Weak(Ptr<T> target, Ptr<ReferenceQueue> queue = {}) : Reference{target, queue} {}
  Ptr<T> get() const { return Ptr<T>::from_ref(read()); }
};

/// Queued once its target has been finalized and is dead. It never yields the target.
template <class T>
class Phantom : public Reference {
 public:
  using Base = Reference;
  static constexpr Role kRole = Role::phantom;

  Phantom(Ptr<T> target, Ptr<ReferenceQueue> queue) : Reference{target, queue} {}
};

class SoftReference : public Reference {
 public:
  using Base = Reference;
  static constexpr Role kRole = Role::soft;

  /// On the clock of the heap's SoftPolicy.
  std::uint64_t last_use() const {
    return std::atomic_ref{last_use_}.load(std::memory_order_relaxed);
  }

 protected:
  SoftReference(Ptr<Object> target, Ptr<ReferenceQueue> queue);
  Ref use() const;

 private:
  mutable std::uint64_t last_use_;
};

/// Keeps its target while memory is plentiful. The least recently used go first.
template <class T>
class Soft : public SoftReference {
 public:
  using Base = SoftReference;

  explicit Soft(Ptr<T> target, Ptr<ReferenceQueue> queue = {}) : SoftReference{target, queue} {}
  Ptr<T> get() const { return Ptr<T>::from_ref(use()); }
};

class EphemeronReference : public Reference {
 public:
  using Base = Reference;
  static constexpr Role kRole = Role::ephemeron;
  static constexpr std::size_t kValueSlot = 3;

 protected:
  EphemeronReference(Ptr<Object> key, Ptr<Object> value, Ptr<ReferenceQueue> queue)
      : Reference{key, queue}, value_{key ? value : nullptr} {}
  Ref read_value() const;

 private:
  Field<Object> value_;

 public:
  using Traced = Fields<&EphemeronReference::value_>;
};

/// Weak in its key, and keeps its value only while the key is reachable by some other path.
template <class K, class V>
class Ephemeron : public EphemeronReference {
 public:
  using Base = EphemeronReference;

  Ephemeron(Ptr<K> key, Ptr<V> value, Ptr<ReferenceQueue> queue = {})
      : EphemeronReference{key, value, queue} {}
  Ptr<K> key() const { return Ptr<K>::from_ref(read()); }
  Ptr<V> value() const { return Ptr<V>::from_ref(read_value()); }
};

/// The runtime's own kinds, which do yield their targets.
template <Role Kind>
class InternalReference : public Reference {
 public:
  using Base = Reference;
  static constexpr Role kRole = Kind;

  explicit InternalReference(Ptr<Object> target) : Reference{target, nullptr} {}
  Ptr<Object> get() const { return Ptr<Object>::from_ref(read()); }
};

/// Where a Reference's slots are, for tracers.
inline Address target_slot(Address reference) { return reference; }
inline Address value_slot(Address ephemeron) {
  return ephemeron + EphemeronReference::kValueSlot * sizeof(Ref);
}

/// What a target must be for a reference of this role to stay.
constexpr Reach reach_needed_by(Role role) {
  return role <= Role::finalizer ? Reach::strong : Reach::through_finalizer;
}

/// Nulls the weak slots with no barrier, which would only keep their old values alive.
void clear_reference(Address reference);

}  // namespace tessera::internals
