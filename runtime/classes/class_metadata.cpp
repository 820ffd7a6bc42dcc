#include <unordered_set>

#include <fmt/format.h>

#include <tessera/runtime/classes/class_metadata.hpp>

namespace tessera::internals {
namespace {

// What a name costs beyond its characters: here, and in the type's description.
constexpr std::size_t kBytesPerName = 80;

}  // namespace

ClassMetadata::ClassMetadata(ClassDefinition class_definition, const ClassMetadata* superclass)
    : definition{std::move(class_definition)},
      numbers_offset{
          align_up(superclass != nullptr ? superclass->payload_size : 0, sizeof(std::uint64_t))},
      references_offset{numbers_offset + definition.number_fields.size() * sizeof(std::uint64_t)},
      payload_size{references_offset + definition.reference_fields.size() * sizeof(Ref)},
      bytes{sizeof(ClassMetadata) + sizeof(TypeDescription) +
            3 * (definition.name.size() + kBytesPerName)} {
  if (definition.name.empty()) throw std::invalid_argument{"a class needs a name"};
  if (payload_size > kMaxRecordSize) {
    throw std::invalid_argument{
        fmt::format("an instance of {:?} would take {}, and 16 KiB is the most", definition.name,
                    format_size(payload_size))};
  }
  std::unordered_set<std::string_view> seen;
  for (const auto* names : {&definition.reference_fields, &definition.number_fields,
                            &definition.static_references, &definition.static_numbers}) {
    for (const std::string& name : *names) {
      if (!seen.insert(name).second) {
        throw std::invalid_argument{
            fmt::format("{:?} has two fields named {:?}", definition.name, name)};
      }
      bytes += 2 * name.size() + kBytesPerName;
    }
  }
  for (const auto& constant : definition.constants) bytes += constant.text.size() + kBytesPerName;
  if (superclass != nullptr)
    bytes += describe(superclass->instance_type)->references.size() * kBytesPerName;
}

TypeDescription ClassMetadata::describe_instances(const ClassMetadata* superclass) const {
  const TypeId base = superclass != nullptr ? superclass->instance_type : type_of<Instance>();
  std::vector<FieldDescription> references = describe(base)->references;
  for (std::size_t i = 0; i < definition.reference_fields.size(); ++i) {
    references.push_back({definition.reference_fields[i], references_offset + i * sizeof(Ref)});
  }
  TypeDescription type =
      TypeDescription::record(definition.name, payload_size, std::move(references));
  type.base = base;
  type.finalizer = describe(base)->finalizer;
  if (definition.finalizer) {
    // A subclass keeps this class, and so this metadata, for as long as it needs the function.
    type.finalizer = [this](Mutator& m, Ref object) {
      definition.finalizer(m, Ptr<Instance>::from_ref(object));
    };
  }
  return type;
}

TypeDescription ClassMetadata::describe_arrays() const {
  TypeDescription type = description_of<ReferenceArray<Instance>>();
  type.name = definition.name + "[]";
  type.base = type_of<ReferenceArray<Instance>>();
  return type;
}

}  // namespace tessera::internals
