#include <fmt/format.h>

#include <tessera/experiments/traces/format/bytes.hpp>
#include <tessera/experiments/traces/replay/replay_types.hpp>

namespace tessera::traces {
namespace {

// A Java class has 65,535 fields at most, and the runtime's own limit is lower still.
constexpr std::uint32_t kMostSlots = 65535;

// What a finalizer did to the heap is in the code of Java's finalizer thread.
void finalize_nothing(tessera_thread* /*thread*/, tessera_ref /*object*/, void* /*data*/) {}

tessera_status define_record(const ObjectType& given, ReplayType& type) {
  const std::size_t base = given.form == Form::soft ? sizeof(tessera_soft_base)
                           : given.is_reference()   ? sizeof(tessera_reference_base)
                                                    : 0;
  type.first_slot = static_cast<std::uint8_t>(base / sizeof(tessera_ref));
  type.slots = std::min(given.slots, kMostSlots);
  std::vector<tessera_field> slots(type.slots);
  for (std::size_t i = 0; i < slots.size(); ++i)
    slots[i] = {"field", base + i * sizeof(tessera_ref)};
  const tessera_record_description description{
      .name = given.name.c_str(),
      .size = base + slots.size() * sizeof(tessera_ref) + given.data_bytes,
      .slots = slots.data(),
      .slot_count = slots.size(),
      .finalizer = given.has_finalizer && !given.is_reference() ? finalize_nothing : nullptr};
  if (!given.is_reference()) return tessera_define_record(&description, &type.record);
  const unsigned kind = given.form == Form::soft   ? TESSERA_TAG_SOFT
                        : given.form == Form::weak ? TESSERA_TAG_WEAK
                                                   : TESSERA_TAG_PHANTOM;
  return tessera_define_reference(&description, kind, &type.record);
}

tessera_status define(const ObjectType& given, ReplayType& type) {
  type.form = given.form;
  if (given.form == Form::reference_array)
    return tessera_define_reference_array(given.name.c_str(), 0, &type.array);
  if (given.form == Form::data_array)
    return tessera_define_data_array(given.name.c_str(), 0, given.data_bytes, &type.array);
  return define_record(given, type);
}

}  // namespace

std::vector<ReplayType> define_types(std::span<const ObjectType> types) {
  std::vector<ReplayType> defined;
  for (const ObjectType& type : types) {
    if (define(type, defined.emplace_back()) != TESSERA_OK)
      throw Malformed{fmt::format("the class {:?}: {}", type.name, tessera_last_message())};
  }
  return defined;
}

}  // namespace tessera::traces
