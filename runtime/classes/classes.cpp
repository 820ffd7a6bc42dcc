#include <fmt/format.h>

#include <tessera/runtime/classes/method_area.hpp>

namespace tessera::internals {
namespace {

MethodArea& own_area() {
  checks::can_access_heap();
  return *running_mutator()->world.parts().classes;
}

struct Member {
  Ptr<Class> owner;
  const ClassMetadata& metadata;
  std::size_t index;
};

Member find_member(Ptr<Class> type, std::vector<std::string> ClassDefinition::* list,
                   std::string_view name, std::string_view what) {
  for (Ptr owner = type; owner; owner = owner->superclass) {
    const ClassMetadata& metadata = *owner->metadata;
    const std::vector<std::string>& names = metadata.definition.*list;
    const auto found = std::ranges::find(names, name);
    if (found != names.end())
      return {owner, metadata, static_cast<std::size_t>(found - names.begin())};
  }
  throw std::invalid_argument{
      fmt::format("{:?} has no {} {:?}", to_string(type->name), what, name)};
}

}  // namespace

Ptr<Loader> bootstrap_loader(Mutator& m) { return own_area().bootstrap_loader(m); }

Ptr<Loader> new_loader(Mutator& m, std::string_view name, Ptr<Loader> parent) {
  return own_area().new_loader(m, name, parent);
}

Ptr<Class> define_class(Mutator& m, Ptr<Loader> loader, const ClassDefinition& definition,
                        Ptr<Class> superclass) {
  return own_area().define(m, loader, definition, superclass);
}

Ptr<Class> find_class(Ptr<Loader> loader, std::string_view name) {
  Ptr<Class> eldest;
  for (; loader; loader = loader->parent) {
    if (const Ptr found = own_area().find(loader, name)) eldest = found;
  }
  return eldest;
}

Ptr<Instance> new_instance(Mutator& m, Ptr<Class> type) {
  const Local rooted{m, type};
  return Ptr<Instance>::from_ref(m.make_of_type(rooted->metadata->instance_type));
}

Ptr<ReferenceArray<Instance>> new_instance_array(Mutator& m, Ptr<Class> element,
                                                 std::size_t length) {
  const Local rooted{m, element};
  return Ptr<ReferenceArray<Instance>>::from_ref(
      m.make_of_type(own_area().array_type(rooted), length));
}

Ptr<Class> class_of(Ptr<Object> object) {
  if (!is_object(object.ref())) return nullptr;
  const auto handle = describe(load_header(target_of(object.ref())).type())->class_handle;
  return handle ? own_area().class_at(*handle) : nullptr;
}

ReferenceField reference_field(Ptr<Class> type, std::string_view name) {
  const Member member =
      find_member(type, &ClassDefinition::reference_fields, name, "reference field");
  return {member.metadata.references_offset + member.index * sizeof(Ref)};
}

NumberField number_field(Ptr<Class> type, std::string_view name) {
  const Member member = find_member(type, &ClassDefinition::number_fields, name, "number field");
  return {member.metadata.numbers_offset + member.index * sizeof(std::uint64_t)};
}

Field<Object>& static_reference(Ptr<Class> type, std::string_view name) {
  const Member member =
      find_member(type, &ClassDefinition::static_references, name, "static reference");
  return member.owner->statics[member.index];
}

std::uint64_t& static_number(Ptr<Class> type, std::string_view name) {
  const Member member = find_member(type, &ClassDefinition::static_numbers, name, "static number");
  return member.owner->static_numbers[member.index];
}

Ptr<Object> resolve_constant(Mutator& m, Ptr<Class> type, std::size_t index) {
  const Local rooted{m, type};
  m.poll();
  if (index >= rooted->constants->size()) {
    throw std::invalid_argument{
        fmt::format("{:?} has no constant {}", to_string(rooted->name), index)};
  }
  if (const Ptr resolved = rooted->constants[index]) return resolved;

  const auto& [kind, text] = rooted->metadata->definition.constants[index];
  const Ptr value = kind == ClassDefinition::Constant::Kind::string
                        ? Ptr<Object>{intern(m, text)}
                        : Ptr<Object>{find_class(rooted->loader, text)};
  if (!value) {
    throw std::invalid_argument{fmt::format(
        "{:?} needs the class {:?}, which its loader cannot find", to_string(rooted->name), text)};
  }
  Ptr<Object> earlier;
  return rooted->constants[index].compare_exchange(earlier, value) ? value : earlier;
}

}  // namespace tessera::internals
