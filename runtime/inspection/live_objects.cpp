#include <tessera/runtime/inspection/live_objects.hpp>
#include <tessera/runtime/references/references.hpp>

namespace tessera::internals {

LiveObjects::LiveObjects(World& world, Pause& pause) : world_{world} {
  for_each_root(world, pause, [&](const Root& root) { add(root.object); });
  drain();
  // A key that only a finalizer can reach does not keep its value.
  values_by_key_.clear();
  follows_finalizers_ = true;
  for (const Ref object : finalizable_) add(object);
  drain();
}

void LiveObjects::add(Ref ref) {
  const Address object = target_of(ref);
  if (!is_object(ref) || is_known_dead(world_, object) || !seen_.mark(object)) return;
  has_objects_.of(object) = 1;
  if (waiting_.word(object) == 0) blocks_.push_back(pack(object - object % MarkBitmap::kBlockSize));
  waiting_.word(object) |= MarkBitmap::bit(object);
}

void LiveObjects::drain() {
  while (!blocks_.empty()) {
    const Address block = unpack(blocks_.back());
    blocks_.pop_back();
    for (std::uint64_t marks = std::exchange(waiting_.word(block), 0); marks != 0;
         marks &= marks - 1)
      expand(block + static_cast<std::size_t>(std::countr_zero(marks)) * kAlignment);
  }
}

void LiveObjects::expand(Address object) {
  const Header header = header_at(object);
  for_each_slot(object, header, [&](Address slot) {
    const Ref target = slot_at(slot);
    if (!is_object(target)) return;
    const Link link = link_of(world_, object, header, slot);
    const Ref key = link == Link::ephemeron_value ? slot_at(target_slot(object)) : Ref::null;
    if (is_object(key) && !contains(key)) {
      if (!follows_finalizers_) values_by_key_.emplace(target_of(key), target);
    } else if (link == Link::finalizer && !follows_finalizers_) {
      if (!contains(target)) finalizable_.push_back(target);
    } else if (link != Link::weak) {
      add(target);
    }
  });
  if (header.layout().role == Role::instance)
    add(world_.parts().references->class_of(header.type()));
  if (values_by_key_.empty()) return;
  const auto [first, last] = values_by_key_.equal_range(object);
  for (auto value = first; value != last; ++value) add(value->second);
  values_by_key_.erase(first, last);
}

}  // namespace tessera::internals
