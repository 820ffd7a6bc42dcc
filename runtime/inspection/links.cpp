#include <fmt/format.h>

#include <tessera/runtime/classes/method_area.hpp>
#include <tessera/runtime/finalizers/finalization.hpp>
#include <tessera/runtime/inspection/links.hpp>

namespace tessera::internals {

void inspect(Mutator& m, std::string_view phase, const std::function<void(Pause&)>& work) {
  MutatorState& self = m.state();
  checks::may_collect(self);
  self.at_normal_priority([&] {
    Coordinator{self.world, self}.pause(Cause::requested, [&](Pause& pause) {
      pause.record().kind = PauseKind::inspection;
      pause.phase(phase, [&] { work(pause); });
    });
  });
}

void for_each_root(World& world, Pause& pause, const std::function<void(const Root&)>& use) {
  const auto offer = [&](const Root& root) {
    if (is_object(root.object)) use(root);
  };
  for (std::size_t thread = 0; thread < pause.mutators().size(); ++thread) {
    const MutatorState& mutator = *pause.mutators()[thread];
    const std::string name = fmt::format("thread {:?}", mutator.name());
    for (const Ref& slot : mutator.locals.slots())
      offer({&slot, slot, RootKind::local, name, thread});
  }
  world.host_roots().for_each(
      [&](const std::string& name, Ref ref) { offer({nullptr, ref, RootKind::host, name}); });
  for (const auto& block : world.globals().blocks()) {
    for (const GlobalTable::Cell& cell : block->cells) offer({&cell.ref, cell.ref, cell.kind, ""});
  }
  for (const Ptr<Class>& type : world.parts().classes->permanent_classes()) {
    const auto offer_each = [&](Address members, RootKind kind) {
      for_each_slot(array_slots(members), [&](Address slot) {
        offer({&slot_at(slot), slot_at(slot), kind,
               fmt::format("{} of {}", member_name(type, members, slot),
                           label_of(target_of(type.ref())))});
      });
    };
    offer_each(target_of(type->statics.ref()), RootKind::static_field);
    offer_each(target_of(type->constants.ref()), RootKind::constant);
  }
}

Role role_of(TypeId type) {
  return type == type_of<DueFinalizer>() ? Role::finalizer : layout_of(type).role;
}

Link link_of(const World& world, Address object, Header header, Address slot) {
  const Role role = role_of(header.type());
  if (role == Role::ephemeron && slot == value_slot(object)) return Link::ephemeron_value;
  if (role < Role::soft || slot != target_slot(object)) return Link::strong;
  if (role == Role::class_anchor && world.options().keep_classes) return Link::strong;
  return role == Role::soft ? Link::soft : role == Role::finalizer ? Link::finalizer : Link::weak;
}

bool is_known_dead(World& world, Address object) {
  const Liveness* const trace = world.parts().references->clearing();
  return trace != nullptr && trace->reach(object) == Reach::none;
}

std::string label_of(Address object) {
  const auto ptr = Ptr<Object>::from_ref(ref_to(object));
  if (ptr.is<Class>() && ptr.cast<Class>()->name)
    return fmt::format("class {:?}", ptr.cast<Class>()->name.view());
  if (ptr.is<Loader>()) return fmt::format("loader {:?}", ptr.cast<Loader>()->name.view());
  return describe(header_at(object).type())->name;
}

std::string member_name(Ptr<Class> owner, Address array, Address slot) {
  const std::size_t index = (slot - array_slots(array).begin) / sizeof(Ref);
  if (owner->constants.ref() == ref_to(array)) return fmt::format("constant {}", index);
  if (owner->statics.ref() != ref_to(array)) return slot_name(array, slot);
  return "static " + owner->metadata->definition.static_references[index];
}

}  // namespace tessera::internals
