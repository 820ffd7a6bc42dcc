#pragma once

#include <tessera/runtime/classes/classes.hpp>

namespace tessera::internals {

/// The native side of a class. Only `array_type` changes once it is defined.
struct ClassMetadata {
  ClassDefinition definition;
  std::size_t handle = 0;  // of its anchor
  std::uint64_t loader_id = 0;
  std::string loader_name;

  /// Numbers come first, then references, both after the superclass's fields.
  std::size_t numbers_offset = 0;
  std::size_t references_offset = 0;
  std::size_t payload_size = 0;

  TypeId instance_type = TypeId::none;
  TypeId array_type = TypeId::none;  // made when first needed
  std::size_t bytes = 0;

  /// Checks the definition and lays it out. Throws std::invalid_argument.
  ClassMetadata(ClassDefinition class_definition, const ClassMetadata* superclass);

  TypeDescription describe_instances(const ClassMetadata* superclass) const;
  TypeDescription describe_arrays() const;
};

}  // namespace tessera::internals
