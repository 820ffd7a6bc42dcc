#pragma once

#include <span>
#include <vector>

#include <tessera/experiments/traces/format/object_type.hpp>
#include <tessera/runtime/tessera.h>

namespace tessera::traces {

/// A type of a trace, as the runtime knows it.
struct ReplayType {
  tessera_record_type record{};
  tessera_array_type array{};
  Form form = Form::record;
  std::uint8_t first_slot = 0;
  std::uint32_t slots = 0;

  bool is_array() const { return form >= Form::reference_array; }
  bool is_reference() const { return form != Form::record && !is_array(); }

  [[gnu::always_inline]] bool is_type_of(tessera_ref object) const {
    return object != TESSERA_NULL && (is_array() ? tessera_has_array_type(object, array)
                                                 : tessera_has_record_type(object, record));
  }

  [[gnu::always_inline]] std::span<tessera_ref> slots_of(tessera_ref object) const {
    if (form == Form::reference_array) return {tessera_slots(object), tessera_length(object)};
    return {static_cast<tessera_ref*>(tessera_address(object)) + first_slot, slots};
  }
};

/// The types last as long as the process. Throws Malformed.
std::vector<ReplayType> define_types(std::span<const ObjectType> types);

}  // namespace tessera::traces
