#include <tessera/runtime/references/references.hpp>

namespace tessera::internals {

References::References(World& world)
    : handles_{world},
      soft_policy_{static_cast<double>(world.options().size), world.options().soft_ms_per_mib} {}

void References::tick(Pause& pause) {
  handles_.remove_abandoned();
  pause.flush_log();
  soft_policy_.tick(
      static_cast<std::uint64_t>((Clock::now() - origin_) / std::chrono::microseconds{1}));
}

void References::before_whole_marking(const Pause& /*pause*/) {
  for (ReferenceOwner* owner : owners_) owner->before_marking();
}

void References::add_owner(ReferenceOwner& owner, std::initializer_list<Role> roles) {
  owners_.push_back(&owner);
  for (const Role role : roles) owner_by_role_.at(static_cast<std::size_t>(role)) = &owner;
}

void References::deliver(Address reference, Reach target) {
  const Role role = load_header(reference).layout().role;
  if (ReferenceOwner* const owner = owner_by_role_.at(static_cast<std::size_t>(role))) {
    owner->deliver(reference, target);
  } else if (role != Role::plain && pointer_to<Reference>(reference)->add_to_queue()) {
    queue_signal_.raise();
  }
}

// A worker asks this in the middle of an evacuation, so it must not run a mutator's load.
bool Reference::has_queue() const {
  return load_ref(*reinterpret_cast<const Ref*>(&queue_)) != Ref::null;
}

void References::unload(const std::function<void()>& poll) {
  for (ReferenceOwner* owner : owners_) owner->unload(poll);
}

Ref References::class_of(TypeId type) const {
  const Ref anchor = handles_.load(*describe(type)->class_handle);
  return load_ref(slot_at(target_slot(target_of(anchor))));
}

}  // namespace tessera::internals
