#include <mutex>
#include <utility>

#include <fmt/core.h>

#include <tessera/regions/errors.hpp>
#include <tessera/regions/layout.hpp>

namespace tessera {

constinit std::array<Layout, kMaxTypes> layout_table{};

namespace {

// An entry is written before any header names it, and never again, so readers need no lock.
constinit std::array<const TypeDescription*, kMaxTypes> descriptions{};
constinit std::mutex registry_mutex;
constinit std::size_t type_count = 1;

TypeId append(TypeDescription description) {
  const std::scoped_lock lock{registry_mutex};
  if (type_count == kMaxTypes) throw OutOfMemory{fmt::format("all {} types are in use", kMaxTypes)};
  layout_table.at(type_count) = description.layout;
  descriptions.at(type_count) = new TypeDescription{std::move(description)};
  return static_cast<TypeId>(type_count++);
}

}  // namespace

TypeDescription TypeDescription::record(std::string name, std::size_t payload_size,
                                        std::vector<FieldDescription> references) {
  Layout layout{.fixed_size = static_cast<std::uint32_t>(record_size(payload_size))};
  for (const FieldDescription& field : references) {
    const std::size_t slot = field.offset / sizeof(Word);
    if (slot < Layout::kMaskSlots) {
      layout.reference_mask |= std::uint64_t{1} << slot;
    } else {
      layout.shape = Shape::wide_record;
    }
  }
  return {std::move(name), std::move(references), layout};
}

TypeDescription TypeDescription::array(std::string name, Shape shape, std::size_t elements_offset,
                                       std::size_t element_size) {
  const Layout layout{.fixed_size = static_cast<std::uint32_t>(sizeof(Word) + elements_offset),
                      .element_size = static_cast<std::uint16_t>(element_size),
                      .shape = shape};
  return {std::move(name), {}, layout};
}

void register_builtin_types() {
  static std::once_flag once;
  std::call_once(once, [] {
    append({"(filler)", {}, {.fixed_size = kAlignment}});
    append(TypeDescription::array("(raw words)", Shape::data_array, sizeof(Word), sizeof(Word)));
  });
}

TypeId register_type(TypeDescription description) {
  register_builtin_types();
  return append(std::move(description));
}

const TypeDescription* describe(TypeId type) {
  const auto index = static_cast<std::size_t>(type);
  return index < kMaxTypes ? descriptions.at(index) : nullptr;
}

}  // namespace tessera
