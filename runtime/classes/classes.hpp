#pragma once

// The method area: interned strings, and loaders and classes that are made at run time. They are
// all managed objects, so ordinary tracing decides their fate. docs/life-cycle.md gives the rules.
// Every function that takes the Mutator may collect, so no text that it is given may lie in the
// heap. A bad name or definition throws std::invalid_argument.

#include <string>
#include <string_view>
#include <vector>

#include <tessera/runtime/mutators/roots.hpp>

namespace tessera::internals {

using String = Array<char>;

Ptr<String> new_string(Mutator& m, std::string_view text);
std::string to_string(Ptr<String> string);

/// Copies text from outside the heap into a String, from index `at`. It polls as it goes.
void copy_text(Mutator& m, const Local<String>& string, std::size_t at, std::string_view text);

/// The one String with this text, which must not be changed.
Ptr<String> intern(Mutator& m, std::string_view text);

struct Class;
struct ClassMetadata;

/// The members of these two are the runtime's to write.
struct Loader {
  Field<Loader> parent;
  Field<String> name;
  Field<Class> newest_class;
  std::uint64_t id;

  using Traced = Fields<&Loader::parent, &Loader::name, &Loader::newest_class>;
  static constexpr Role kRole = Role::plain;
};

struct Class {
  Field<Loader> loader;
  Field<Class> superclass;
  Field<Class> older_class;  // of the same loader
  Field<String> name;
  Field<ReferenceArray<String>> symbols;  // the names of its fields
  Field<ReferenceArray<Object>> statics;
  Field<Array<std::uint64_t>> static_numbers;
  Field<ReferenceArray<Object>> constants;  // null until resolved
  ClassMetadata* metadata;

  using Traced =
      Fields<&Class::loader, &Class::superclass, &Class::older_class, &Class::name, &Class::symbols,
             &Class::statics, &Class::static_numbers, &Class::constants>;
  static constexpr Role kRole = Role::plain;
};

/// An object of a class that was defined at run time.
struct Instance {
  static constexpr Role kRole = Role::plain;
};

struct ClassDefinition {
  struct Constant {
    enum class Kind : std::uint8_t { string, class_name } kind;
    std::string text;
  };

  std::string name;
  std::vector<std::string> reference_fields{};
  std::vector<std::string> number_fields{};  // 64 bits each
  std::vector<std::string> static_references{};
  std::vector<std::string> static_numbers{};
  std::vector<Constant> constants{};

  /// If empty, the superclass's. The collector destroys it when it unloads the class, perhaps in a
  /// pause, so the destructors of what it captures must not wait for anything.
  std::function<void(Mutator&, Ptr<Instance>)> finalizer{};
};

/// Where an instance keeps a field. It holds for subclasses too.
struct ReferenceField {
  std::size_t offset;
  Field<Object>& of(Ptr<Instance> instance) const {
    return *pointer_to<Field<Object>>(target_of(instance.ref()) + offset);
  }
};

struct NumberField {
  std::size_t offset;
  std::uint64_t& of(Ptr<Instance> instance) const {
    return *pointer_to<std::uint64_t>(target_of(instance.ref()) + offset);
  }
};

/// Its classes are never unloaded. It is the parent of a loader that is given none.
Ptr<Loader> bootstrap_loader(Mutator& m);
Ptr<Loader> new_loader(Mutator& m, std::string_view name, Ptr<Loader> parent = {});

Ptr<Class> define_class(Mutator& m, Ptr<Loader> loader, const ClassDefinition& definition,
                        Ptr<Class> superclass = {});

/// Asks the loader's ancestors first. Null if none has the class.
Ptr<Class> find_class(Ptr<Loader> loader, std::string_view name);

Ptr<Instance> new_instance(Mutator& m, Ptr<Class> type);

/// An array that keeps its element class alive. What is stored in it is not checked.
Ptr<ReferenceArray<Instance>> new_instance_array(Mutator& m, Ptr<Class> element,
                                                 std::size_t length);

/// The class of an instance, or the element class of such an array. Otherwise null.
Ptr<Class> class_of(Ptr<Object> object);

/// These four search the superclasses too.
ReferenceField reference_field(Ptr<Class> type, std::string_view name);
NumberField number_field(Ptr<Class> type, std::string_view name);
Field<Object>& static_reference(Ptr<Class> type, std::string_view name);
std::uint64_t& static_number(Ptr<Class> type, std::string_view name);

/// An interned String, or a Class found through the class's loader. The class keeps it from then
/// on.
Ptr<Object> resolve_constant(Mutator& m, Ptr<Class> type, std::size_t index);

struct ClassCounts {
  std::uint64_t loaded = 0;
  std::uint64_t unloaded = 0;
  std::size_t metadata_bytes = 0;    // an estimate of the native memory that the classes hold
  std::size_t interned_strings = 0;  // including dead ones that have not been swept yet
};

}  // namespace tessera::internals
