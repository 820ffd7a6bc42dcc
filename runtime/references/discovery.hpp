#pragma once

// Reference processing for any tracer, moving or not, in a pause or beside the mutators.
//
//   1. Trace strongly. Each Reference whose target may be dead is set aside ("discovered"), and an
//      ephemeron's value is traced once its key has been reached.
//   2. Trace from the targets of the finalizer registrations that step 1 did not reach. What only
//      this step finds is reached `through_finalizer`.
//   3. Process each discovered reference: clear it or not, by its role and its target's reach, and
//      deliver it to its queue.
//
// Java clears weak references between steps 1 and 2. Telling the two reaches apart gives the same
// result with every decision made at once, which is what lets step 3 run beside the mutators.

#include <tessera/barriers/log_buffer.hpp>
#include <tessera/regions/race_points.hpp>
#include <tessera/runtime/references/references.hpp>
#include <tessera/runtime/references/waiting_ephemerons.hpp>

namespace tessera::internals {

template <class T>
concept ReferenceTracer = requires(T& tracer, Address address) {
  { tracer.reach(address) } -> std::same_as<Reach>;
  tracer.visit_slot(address);
};

struct TraceRules {
  std::uint64_t soft_cutoff = SoftPolicy::kKeepAll;
  bool unloads_classes = false;  // only if the tracer follows each instance to its class
};

/// The references that one trace has found.
class Discovery {
 public:
  class Finder;

  void begin(TraceRules rules);
  const TraceRules& rules() const { return rules_; }

  bool has_ephemerons() const { return ephemerons_.length() != 0; }
  bool has_finalizers() const { return finalizers_.length() != 0; }
  bool has_waiting_ephemerons() const { return waiting_.any(); }
  std::size_t unprocessed() const { return found_.length(); }
  std::uint64_t oldest_soft_kept() const {
    return oldest_soft_kept_.load(std::memory_order_relaxed);
  }

  /// Step 3, for one buffer of references; false if none was left. Threads may share the work.
  /// `keep(slot)` hears of each slot that stays, and `deliver(reference, reach)` of each reference
  /// that References::deliver must get.
  template <class Tracer, class Keep, class Deliver>
  bool process_some(const Tracer& tracer, Keep&& keep, Deliver&& deliver);

  /// Does part of the work of `end`, for a thread that must poll. False when none is left.
  bool free_some() { return waiting_.clear_some(); }

  /// Frees what the trace has gathered. Returns how many references it cleared.
  std::size_t end();

 private:
  TraceRules rules_;
  BufferQueue found_;
  BufferQueue ephemerons_;  // whose keys have not been looked at again
  BufferQueue finalizers_;  // likewise
  WaitingEphemerons waiting_;
  std::atomic<std::uint64_t> oldest_soft_kept_ = SoftPolicy::kKeepNone;
  std::atomic<std::size_t> cleared_ = 0;
};

/// One tracing thread's part in steps 1 and 2.
class Discovery::Finder : detail::NonCopyable {
 public:
  explicit Finder(Discovery& shared)
      : shared_{shared},
        found_{shared.found_},
        ephemerons_{shared.ephemerons_},
        finalizers_{shared.finalizers_} {}
  ~Finder();

  /// Hands in what it has set aside, as the destructor does.
  void flush();

  /// Visits the slots of a Reference that are strong in this trace, and sets it aside if any is
  /// not. `may_be_dead(target)` is false if the target is sure to be reached strongly.
  template <ReferenceTracer Tracer, class MayBeDead>
  void scan(Address reference, Header header, Reach own_reach, Tracer& tracer,
            MayBeDead&& may_be_dead) {
    const Layout& layout = header.layout();
    const Ref target = load_ref(slot_at(target_slot(reference)));
    const bool is_weak = is_object(target) && !is_strong_here(reference, layout.role, own_reach) &&
                         may_be_dead(target_of(target));
    // Behind a finalizer the value is simply kept, as the key may yet turn out to be strong.
    const bool defers_value =
        is_weak && layout.role == Role::ephemeron && own_reach == Reach::strong;
    for_each_field(reference, header, layout, [&](Address slot) {
      if (is_weak && slot == target_slot(reference)) return;
      if (!defers_value || slot != value_slot(reference)) tracer.visit_slot(slot);
    });
    if (!is_weak) return;
    found_.add(pack(reference));
    if (defers_value) ephemerons_.add(pack(reference));
    if (layout.role == Role::finalizer) finalizers_.add(pack(reference));
  }

  /// Takes some ephemerons, and traces each one's value now or when its key is reached. From then
  /// on the tracer must call on_reached. False if there were none.
  template <ReferenceTracer Tracer>
  bool examine_ephemerons(Tracer& tracer) {
    return take_some(ephemerons_, shared_.ephemerons_, [&](Address ephemeron, Address key) {
      if (tracer.reach(key) == Reach::strong) return tracer.visit_slot(value_slot(ephemeron));
      race_point();
      shared_.waiting_.add(key, ephemeron);
      if (tracer.reach(key) == Reach::strong) on_reached(key, tracer);
    });
  }

  template <ReferenceTracer Tracer>
  void on_reached(Address object, Tracer& tracer) {
    for (const Address ephemeron : shared_.waiting_.take(object))
      tracer.visit_slot(value_slot(ephemeron));
  }

  /// Step 2: calls `revive(object)` for some objects with finalizers. False if there were none.
  template <class Revive>
  bool revive_finalizable(Revive&& revive) {
    return take_some(finalizers_, shared_.finalizers_,
                     [&](Address, Address object) { revive(object); });
  }

 private:
  bool is_strong_here(Address reference, Role role, Reach own_reach);

  template <class Use>
  static bool take_some(BufferWriter& own, BufferQueue& queue, Use&& use) {
    own.flush();
    const auto buffer = queue.pop();
    if (!buffer) return false;
    for (const Word packed : buffer->entries()) {
      const Ref target = load_ref(slot_at(target_slot(unpack(packed))));
      if (is_object(target)) use(unpack(packed), target_of(target));
    }
    return true;
  }

  Discovery& shared_;
  BufferWriter found_;
  BufferWriter ephemerons_;
  BufferWriter finalizers_;
  std::uint64_t oldest_soft_kept_ = SoftPolicy::kKeepNone;
};

template <class Tracer, class Keep, class Deliver>
bool Discovery::process_some(const Tracer& tracer, Keep&& keep, Deliver&& deliver) {
  const auto buffer = found_.pop();
  if (!buffer) return false;
  std::size_t cleared = 0;
  for (const Word packed : buffer->entries()) __builtin_prefetch(pointer_to(unpack(packed)));
  for (const Word packed : buffer->entries()) {
    const Address reference = unpack(packed);
    const Role role = load_header(reference).layout().role;
    const Ref target = load_ref(slot_at(target_slot(reference)));
    if (!is_object(target)) continue;
    const Reach reach = tracer.reach(target_of(target));
    const bool stays = reach >= reach_needed_by(role);
    if (stays || role == Role::finalizer) {
      keep(target_slot(reference));
    } else {
      clear_reference(reference);
      ++cleared;
    }
    const bool has_owner = role == Role::finalizer || role >= Role::cleanup;
    const bool has_news = !stays || (role == Role::watcher && reach == Reach::strong);
    if (has_news && (has_owner || pointer_to<Reference>(reference)->has_queue()))
      deliver(reference, reach);
  }
  cleared_.fetch_add(cleared, std::memory_order_relaxed);
  return true;
}

}  // namespace tessera::internals
