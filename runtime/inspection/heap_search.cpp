#include <fmt/format.h>

#include <tessera/runtime/finalizers/finalization.hpp>
#include <tessera/runtime/inspection/heap_search.hpp>

namespace tessera {
namespace {

const TypeDescription& type_at(Address object) { return *describe(header_at(object).type()); }

std::size_t index_in(Address array, Address slot) {
  return (slot - array_slots(array).begin) / sizeof(Ref);
}

std::string label(Address object) {
  const auto ptr = Ptr<Object>::from_ref(ref_to(object));
  if (ptr.is<Class>() && ptr.cast<Class>()->name)
    return fmt::format("class {:?}", to_string(ptr.cast<Class>()->name));
  if (ptr.is<Loader>()) return fmt::format("loader {:?}", to_string(ptr.cast<Loader>()->name));
  return type_at(object).name;
}

}  // namespace

HeapSearch::HeapSearch(World& world, Pause& pause, const Ref* ignored)
    : world_{world}, classes_{*world.parts().classes}, geometry_{world.regions().geometry()} {
  for (const MutatorState* mutator : pause.mutators()) {
    for (const Ref& slot : mutator->locals.slots()) {
      if (&slot != ignored)
        add_root(slot, RootKind::local, fmt::format("thread {:?}", mutator->name()));
    }
  }
  world.host_roots().for_each(
      [&](const std::string& name, Ref ref) { add_root(ref, RootKind::host, name); });
  for (const auto& block : world.globals().blocks()) {
    for (const GlobalTable::Cell& cell : block->cells) add_root(cell.ref, cell.kind);
  }
  add_class_roots();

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

void HeapSearch::add_root(Ref ref, RootKind kind, std::string name) {
  if (!is_object(ref) || is_seen(target_of(ref))) return;
  roots_.push_back({kind, std::move(name)});
  add({.object = static_cast<Word>(ref), .from = roots_.size() - 1, .is_root = true});
}

void HeapSearch::add_class_roots() {
  for (const Ptr<Class>& type : classes_.permanent_classes()) {
    for (const auto& [array, kind] : {std::pair{type->statics.ref(), RootKind::static_field},
                                      std::pair{type->constants.ref(), RootKind::constant}}) {
      const Address members = target_of(array);
      const RootKind root_kind = kind;
      for_each_slot(array_slots(members), [&](Address slot) {
        add_root(slot_at(slot), root_kind,
                 fmt::format("{} of {}", member_name(type, members, slot),
                             label(target_of(type.ref()))));
      });
    }
  }
}

void HeapSearch::add(const Visit& visit) {
  const Address object = unpack(visit.object);
  // While references are being cleared, some still point to what marking has found dead.
  const Liveness* const trace = world_.parts().references->clearing();
  if (is_seen(object) || (trace != nullptr && trace->reach(object) == Reach::none)) return;
  is_seen(object) = true;
  visits_.push_back(visit);
  visits_.back().strength = strength_;
}

void HeapSearch::expand(std::size_t index) {
  const Address object = unpack(visits_[index].object);
  const Header header = header_at(object);
  const Role role =
      header.type() == type_of<DueFinalizer>() ? Role::finalizer : header.layout().role;
  const bool keeps_classes = world_.options().keep_classes;
  for_each_slot(object, header, [&](Address slot) {
    if (!is_object(slot_at(slot))) return;
    const Visit edge{.object = static_cast<Word>(slot_at(slot)), .slot = pack(slot), .from = index};
    if (role == Role::ephemeron && slot == value_slot(object)) {
      const Ref key = slot_at(target_slot(object));
      if (!is_object(key) || is_seen(target_of(key))) return add(edge);
      values_by_key_.emplace(target_of(key), edge);
    } else if (role < Role::soft || slot != target_slot(object) ||
               (role == Role::class_anchor && keeps_classes)) {
      add(edge);
    } else if (role == Role::soft || role == Role::finalizer) {
      const Strength strength = role == Role::soft ? Strength::soft : Strength::finalizable;
      if (strength == strength_) return add(edge);
      if (strength > strength_) weaker_.at(static_cast<std::size_t>(strength)).push_back(edge);
    }
  });
  if (role == Role::instance) {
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
    path.steps.push_back({field_name(*visit), label(unpack(visit->object))});
  }
  path.root = roots_[visit->from].kind;
  path.steps.push_back({roots_[visit->from].name, label(unpack(visit->object))});
  std::ranges::reverse(path.steps);
  return path;
}

std::string HeapSearch::field_name(const Visit& visit) const {
  if (visit.slot == 0) return "its class";
  const Visit& before = visits_[visit.from];
  const Address holder = unpack(before.object);
  const Address slot = unpack(visit.slot);
  for (const FieldDescription& field : type_at(holder).references) {
    if (holder + field.offset == slot) return "field " + field.name;
  }
  if (!before.is_root) {
    const auto owner = Ptr<Object>::from_ref(Ref{visits_[before.from].object});
    if (owner.is<Class>()) return member_name(owner.cast<Class>(), holder, slot);
  }
  return fmt::format("element {}", index_in(holder, slot));
}

std::string HeapSearch::member_name(Ptr<Class> owner, Address array, Address slot) {
  const std::size_t index = index_in(array, slot);
  if (owner->constants.ref() == ref_to(array)) return fmt::format("constant {}", index);
  if (owner->statics.ref() != ref_to(array)) return fmt::format("element {}", index);
  return "static " + owner->metadata->definition.static_references[index];
}

}  // namespace tessera
