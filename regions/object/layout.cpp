#include <memory>
#include <mutex>
#include <utility>

#include <fmt/format.h>

#include <tessera/regions/errors.hpp>
#include <tessera/regions/object/layout.hpp>

namespace tessera::internals {

constinit std::array<Layout, kMaxTypes> layout_table{};

namespace {

// An entry is written before any header names it, and stays until none does, so readers need no
// lock.
constinit std::array<const TypeDescription*, kMaxTypes> descriptions{};
constinit std::mutex registry_mutex;
constinit std::size_t type_count = 1;

std::vector<TypeId>& released_types() {
  static auto& types = *new std::vector<TypeId>;  // never destroyed: a heap may be static too
  return types;
}

TypeId append(TypeDescription description) {
  const std::scoped_lock lock{registry_mutex};
  std::vector<TypeId>& released = released_types();
  if (released.empty()) {
    if (type_count == kMaxTypes)
      throw OutOfMemory{fmt::format("all {} types are in use", kMaxTypes)};
    released.push_back(static_cast<TypeId>(type_count++));
  }
  const auto index = static_cast<std::size_t>(released.back());
  layout_table.at(index) = description.layout;
  descriptions.at(index) = new TypeDescription{std::move(description)};
  released.pop_back();
  return static_cast<TypeId>(index);
}

TypeDescription with_slots(std::string name, Layout layout,
                           std::vector<FieldDescription> references) {
  std::ranges::sort(references, {}, &FieldDescription::offset);
  for (const FieldDescription& field : references) {
    const std::size_t slot = field.offset / sizeof(Word);
    if (slot < Layout::kMaskSlots) {
      layout.reference_mask |= std::uint64_t{1} << slot;
    } else {
      layout.is_wide = true;
    }
  }
  return {std::move(name), std::move(references), layout};
}

}  // namespace

TypeDescription TypeDescription::record(std::string name, std::size_t payload_size,
                                        std::vector<FieldDescription> references) {
  const Layout layout{.fixed_size = static_cast<std::uint16_t>(record_size(payload_size))};
  TypeDescription type = with_slots(std::move(name), layout, std::move(references));
  while (type.field_at(type.leading_slots * sizeof(Ref)) != nullptr) ++type.leading_slots;
  return type;
}

TypeDescription TypeDescription::array(std::string name, Shape shape, std::size_t elements_offset,
                                       std::size_t element_size,
                                       std::vector<FieldDescription> references) {
  const Layout layout{.fixed_size = static_cast<std::uint16_t>(sizeof(Word) + elements_offset),
                      .element_size = static_cast<std::uint16_t>(element_size),
                      .shape = shape};
  return with_slots(std::move(name), layout, std::move(references));
}

const FieldDescription* TypeDescription::field_at(std::size_t offset) const {
  const auto found = std::ranges::lower_bound(references, offset, {}, &FieldDescription::offset);
  return found != references.end() && found->offset == offset ? &*found : nullptr;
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
  Layout& layout = description.layout;
  layout.is_leaf =
      description.references.empty() && !layout.is_array_with_slots() && layout.role == Role::plain;
  // Like raw words, the twin is no leaf, since an array of its type is about to have slots.
  if (layout.shape == Shape::record_array) {
    description.untraced_twin = append(TypeDescription::array(
        "(raw records)", Shape::data_array, layout.fixed_size - sizeof(Word), layout.element_size));
  }
  return append(std::move(description));
}

void release_type(TypeId type) {
  std::unique_ptr<const TypeDescription> description;  // its finalizer is user code: freed unlocked
  const std::scoped_lock lock{registry_mutex};
  description.reset(std::exchange(descriptions.at(static_cast<std::size_t>(type)), nullptr));
  released_types().push_back(type);
}

bool is_subtype(TypeId type, TypeId base) {
  while (type != TypeId::none && type != base) type = describe(type)->base;
  return type == base;
}

const TypeDescription* describe(TypeId type) {
  const auto index = static_cast<std::size_t>(type);
  return index < kMaxTypes ? descriptions.at(index) : nullptr;
}

}  // namespace tessera::internals
