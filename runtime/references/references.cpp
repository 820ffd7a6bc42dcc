#include <tessera/runtime/references/references.hpp>

namespace tessera {

References::References(World& world)
    : logs_{world.logs()},
      handles_{world},
      soft_policy_{static_cast<double>(world.options().size), world.options().soft_ms_per_mib} {
  world.add_part(*this);
}

void References::tick() {
  handles_.remove_abandoned();
  running_mutator()->log.flush();
  soft_policy_.tick(
      static_cast<std::uint64_t>((Clock::now() - origin_) / std::chrono::microseconds{1}));
}

void References::set_marking(const Liveness* trace) {
  marking_ = trace;
  logs_.old_values = trace != nullptr ? OldValues::logged : OldValues::ignored;
  if (trace == nullptr) return;
  logs_.is_in_doubt = [trace](Address object) { return trace->reach(object) != Reach::strong; };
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

void References::tidy(const std::function<void()>& poll) {
  for (ReferenceOwner* owner : owners_) owner->tidy(poll);
}

Ref References::class_of(TypeId type) const {
  const Ref anchor = handles_.load(*describe(type)->class_handle);
  return load_ref(slot_at(target_slot(target_of(anchor))));
}

}  // namespace tessera
