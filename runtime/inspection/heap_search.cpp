#include <tessera/runtime/inspection/heap_search.hpp>
#include <tessera/runtime/references/references.hpp>

namespace tessera::internals {

HeapSearch::HeapSearch(World& world, Pause& pause, const Ref* ignored)
    : world_{world}, geometry_{world.regions().geometry()} {
  for_each_root(world, pause, [&](const Root& root) {
    if ((ignored != nullptr && root.slot == ignored) || is_seen(target_of(root.object))) return;
    roots_.push_back({root.kind, root.name});
    add({.object = static_cast<Word>(root.object), .from = roots_.size() - 1, .is_root = true});
  });

  std::size_t next = 0;
  for (const Strength strength : {Strength::strong, Strength::soft, Strength::finalizable}) {
    strength_ = strength;
    for (const Visit& visit : weaker_.at(static_cast<std::size_t>(strength))) add(visit);
    for (; next < visits_.size(); ++next) expand(next);
  }
}

std::vector<bool>::reference HeapSearch::is_seen(Address object) {
  std::vector<bool>& in_region = seen_.of(object);
  if (in_region.empty()) in_region.resize(geometry_.region_size() / kAlignment);
  return in_region[(object & (geometry_.region_size() - 1)) / kAlignment];
}

void HeapSearch::add(const Visit& visit) {
  const Address object = unpack(visit.object);
  if (is_seen(object) || is_known_dead(world_, object)) return;
  is_seen(object) = true;
  visits_.push_back(visit);
  visits_.back().strength = strength_;
}

void HeapSearch::expand(std::size_t index) {
  const Address object = unpack(visits_[index].object);
  const Header header = header_at(object);
  for_each_slot(object, header, [&](Address slot) {
    if (!is_object(slot_at(slot))) return;
    const Visit edge{.object = static_cast<Word>(slot_at(slot)), .slot = pack(slot), .from = index};
    const Link link = link_of(world_, object, header, slot);
    if (link == Link::ephemeron_value) {
      const Ref key = slot_at(target_slot(object));
      if (!is_object(key) || is_seen(target_of(key))) return add(edge);
      values_by_key_.emplace(target_of(key), edge);
    } else if (link == Link::strong) {
      add(edge);
    } else if (link != Link::weak) {
      const Strength strength = link == Link::soft ? Strength::soft : Strength::finalizable;
      if (strength == strength_) return add(edge);
      if (strength > strength_) weaker_.at(static_cast<std::size_t>(strength)).push_back(edge);
    }
  });
  if (header.layout().role == Role::instance) {
    add({.object = static_cast<Word>(world_.parts().references->class_of(header.type())),
         .from = index});
  }
  if (strength_ == Strength::finalizable) return;  // such a key does not keep its value
  const auto [first, last] = values_by_key_.equal_range(object);
  for (auto value = first; value != last; ++value) add(value->second);
}

std::optional<RootPath> HeapSearch::path_to(Address object) const {
  const auto found = std::ranges::find(visits_, pack(object), &Visit::object);
  if (found == visits_.end()) return std::nullopt;
  RootPath path;
  path.strength = found->strength;
  const Visit* visit = &*found;
  for (; !visit->is_root; visit = &visits_[visit->from]) {
    path.steps.push_back({field_name(*visit), label_of(unpack(visit->object))});
  }
  path.root = roots_[visit->from].kind;
  path.steps.push_back({roots_[visit->from].name, label_of(unpack(visit->object))});
  std::ranges::reverse(path.steps);
  return path;
}

std::string HeapSearch::field_name(const Visit& visit) const {
  if (visit.slot == 0) return "its class";
  const Visit& before = visits_[visit.from];
  const Address holder = unpack(before.object);
  const Address slot = unpack(visit.slot);
  if (!before.is_root && header_at(holder).layout().is_array()) {
    const auto owner = Ptr<Object>::from_ref(Ref{visits_[before.from].object});
    if (owner.is<Class>()) return member_name(owner.cast<Class>(), holder, slot);
  }
  return slot_name(holder, slot);
}

}  // namespace tessera::internals
