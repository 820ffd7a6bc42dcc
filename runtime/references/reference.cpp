#include <tessera/regions/race_points.hpp>
#include <tessera/runtime/references/references.hpp>

namespace tessera::internals {
namespace {

References& own_references() {
  checks::can_access_heap();
  return *running_mutator()->world.parts().references;
}

}  // namespace

void clear_reference(Address reference) {
  store_ref(slot_at(target_slot(reference)), Ref::null);
  if (load_header(reference).layout().role == Role::ephemeron) {
    store_ref(slot_at(value_slot(reference)), Ref::null);
  }
}

// The trace is read before the slot. If clearing has ended by then, the slot shows its result.
Ref Reference::load_target(WeakLoad kind) const {
  const Liveness* const trace = own_references().clearing();
  race_point();
  const Ref target = access::load_weak(slot_at(target_slot(address_of(this))), kind);
  race_point();
  if (trace == nullptr || !is_object(target)) return target;
  const Address self = address_of(this);
  // A reference that is newer than the trace is not judged by it.
  const bool is_doomed =
      trace->covers(self) &&
      trace->reach(target_of(target)) < reach_needed_by(load_header(self).layout().role);
  return is_doomed ? Ref::null : target;
}

Ref Reference::read() const { return keep_alive(load_target(WeakLoad::get)); }

// Leaving out what is marked already lets marking end, however often the references are read.
Ref Reference::keep_alive(Ref object) {
  const Liveness* const trace = own_references().marking();
  if (trace != nullptr && is_object(object) && trace->reach(target_of(object)) != Reach::strong) {
    running_mutator()->log.enqueue(object);
  }
  return object;
}

// One that already reads as null is left for the collector, which still has to queue it.
void Reference::clear() {
  if (peek() != Ref::null) clear_reference(address_of(this));
}

bool Reference::enqueue() {
  clear_reference(address_of(this));
  if (!add_to_queue()) return false;
  own_references().queue_signal().raise();
  return true;
}

// A reference enters a queue once, so the stack has no ABA problem.
bool Reference::add_to_queue() {
  const Ptr queue = queue_.exchange(nullptr);
  if (!queue) return false;
  const auto self = Ptr<Reference>::from_ref(ref_to(address_of(this)));
  Ptr head = queue->head;
  do {
    next_ = head;
    race_point();
  } while (!queue->head.compare_exchange(head, self));
  return true;
}

Ptr<Reference> ReferenceQueue::poll() {
  Ptr first = head;
  while (first) {
    const Ptr second = first->next_;
    race_point();
    if (!head.compare_exchange(first, second)) continue;
    first->next_ = nullptr;
    break;
  }
  return first;
}

Ptr<Reference> wait_for_reference(Mutator& m, Ptr<ReferenceQueue> queue,
                                  std::chrono::nanoseconds timeout) {
  const Local rooted{m, queue};
  Signal& signal = own_references().queue_signal();
  const auto deadline = deadline_after(timeout);
  for (bool has_time = true;;) {
    const std::uint64_t seen = signal.count();
    if (const Ptr reference = rooted->poll(); reference || !has_time) return reference;
    has_time =
        m.blocking([&] { return signal.wait_until(seen, deadline); }) && Clock::now() < deadline;
  }
}

SoftReference::SoftReference(Ptr<Object> target, Ptr<ReferenceQueue> queue)
    : Reference{target, queue}, last_use_{own_references().soft_policy().clock()} {}

Ref SoftReference::use() const {
  const std::uint64_t now = own_references().soft_policy().clock();
  if (last_use() != now) std::atomic_ref{last_use_}.store(now, std::memory_order_relaxed);
  return read();
}

Ref EphemeronReference::read_value() const {
  return read() == Ref::null ? Ref::null : keep_alive(value_.ref());
}

}  // namespace tessera::internals
