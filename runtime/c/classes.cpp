#include <tessera/runtime/c/boundary.hpp>

using namespace tessera::internals;
using namespace tessera::internals::c;

namespace {

/// A copy, since the text may lie in the heap and move.
std::string text_of(const char* text, std::size_t length) {
  require(text != nullptr || length == 0, "the text is null");
  return length == 0 ? std::string{} : std::string{text, length};
}

std::string text_of(const char* name) {
  require(name != nullptr, "the name is null");
  return name;
}

std::vector<std::string> names_in(const char* const* list) {
  std::vector<std::string> names;
  for (; list != nullptr && *list != nullptr; ++list) names.emplace_back(*list);
  return names;
}

ClassDefinition definition_of(const tessera_class_description& given) {
  using Kind = ClassDefinition::Constant::Kind;
  ClassDefinition definition{text_of(given.name), names_in(given.reference_fields),
                             names_in(given.number_fields), names_in(given.static_references),
                             names_in(given.static_numbers)};
  for (const std::string& text : names_in(given.string_constants))
    definition.constants.push_back({Kind::string, text});
  for (const std::string& name : names_in(given.class_constants))
    definition.constants.push_back({Kind::class_name, name});
  if (given.finalizer != nullptr) {
    definition.finalizer = [given](Mutator& m, Ptr<Instance> object) {
      call(given.finalizer, m, object.ref(), given.finalizer_data);
    };
  }
  return definition;
}

Ptr<Class> class_in(tessera_ref value) { return as<Class>(value, "a class"); }
Ptr<Loader> loader_in(tessera_ref value) { return as<Loader>(value, "a loader"); }

}  // namespace

tessera_ref tessera_new_string(tessera_thread* thread, const char* text, size_t length) {
  return ref_of([&] { return new_string(mutator_of(thread), text_of(text, length)); });
}

tessera_ref tessera_intern(tessera_thread* thread, const char* text, size_t length) {
  return ref_of([&] { return intern(mutator_of(thread), text_of(text, length)); });
}

tessera_ref tessera_bootstrap_loader(tessera_thread* thread) {
  return ref_of([&] { return bootstrap_loader(mutator_of(thread)); });
}

tessera_ref tessera_new_loader(tessera_thread* thread, const char* name, tessera_ref parent) {
  return ref_of([&] {
    return new_loader(mutator_of(thread), text_of(name), as_optional<Loader>(parent, "a loader"));
  });
}

tessera_ref tessera_define_class(tessera_thread* thread, tessera_ref loader,
                                 const tessera_class_description* description,
                                 tessera_ref superclass) {
  return ref_of([&] {
    return define_class(mutator_of(thread), loader_in(loader), definition_of(*description),
                        as_optional<Class>(superclass, "a class"));
  });
}

tessera_ref tessera_find_class(tessera_ref loader, const char* name) {
  return ref_of([&] { return find_class(loader_in(loader), text_of(name)); });
}

tessera_ref tessera_class_of(tessera_ref object) {
  return ref_of([&] { return class_of(any(object)); });
}

tessera_ref tessera_new_instance(tessera_thread* thread, tessera_ref type) {
  return ref_of([&] { return new_instance(mutator_of(thread), class_in(type)); });
}

tessera_ref tessera_new_instance_array(tessera_thread* thread, tessera_ref element, size_t length) {
  return ref_of([&] { return new_instance_array(mutator_of(thread), class_in(element), length); });
}

tessera_ref tessera_resolve_constant(tessera_thread* thread, tessera_ref type, size_t index) {
  return ref_of([&] { return resolve_constant(mutator_of(thread), class_in(type), index); });
}

tessera_status tessera_reference_field(tessera_ref type, const char* name, size_t* offset) {
  return status_of([&] { *offset = reference_field(class_in(type), text_of(name)).offset; });
}

tessera_status tessera_number_field(tessera_ref type, const char* name, size_t* offset) {
  return status_of([&] { *offset = number_field(class_in(type), text_of(name)).offset; });
}

tessera_status tessera_static_reference(tessera_ref type, const char* name, tessera_ref** slot) {
  return status_of([&] {
    *slot = reinterpret_cast<tessera_ref*>(&static_reference(class_in(type), text_of(name)));
  });
}

tessera_status tessera_static_number(tessera_ref type, const char* name, uint64_t** number) {
  return status_of([&] { *number = &static_number(class_in(type), text_of(name)); });
}
