#include <fmt/format.h>

#include <tessera/regions/object/object.hpp>

namespace tessera::internals {

std::string slot_name(Address object, Address slot) {
  const TypeDescription& type = *describe(header_at(object).type());
  if (!type.layout.is_array()) return "field " + type.field_at(slot - object)->name;
  const std::size_t offset = slot - array_element(object, type.layout, 0);
  const FieldDescription* const field = type.field_at(offset % type.layout.element_size);
  return fmt::format("element {}{}", offset / type.layout.element_size,
                     field != nullptr ? ", field " + field->name : "");
}

}  // namespace tessera::internals
