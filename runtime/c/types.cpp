#include <set>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include <tessera/runtime/c/boundary.hpp>

using namespace tessera::internals;
using namespace tessera::internals::c;

// An entry is written before any object has that type, and so needs no lock.
unsigned char tessera_private_tags[kMaxTypes];

namespace {

void set_tag(TypeId type, unsigned tag) {
  tessera_private_tags[static_cast<std::size_t>(type)] = static_cast<unsigned char>(tag);
}

void check_name_and_tag(const char* name, unsigned tag) {
  require(name != nullptr, "a type needs a name");
  if (tag == TESSERA_TAG_OTHER || (tag >= TESSERA_FIRST_TAG && tag <= UINT8_MAX)) return;
  throw std::invalid_argument{fmt::format("the tag of {:?} must be 0, or from {} to 255, not {}",
                                          name, int{TESSERA_FIRST_TAG}, tag)};
}

std::uint32_t register_tagged(TypeDescription description, unsigned tag) {
  const TypeId type = register_type(std::move(description));
  set_tag(type, tag);
  return static_cast<std::uint32_t>(type);
}

/// Takes apart what TESSERA_REPEATED has packed. A plain offset has a count of zero.
std::vector<FieldDescription> slots_in(const tessera_field& field) {
  constexpr std::size_t kPart = 1 << 20;
  const std::size_t count = field.offset / kPart % kPart;
  const std::size_t stride = field.offset / kPart / kPart;
  if (count == 0 || count > kMaxRecordSize) return {{field.name, std::min(field.offset, kPart)}};
  std::vector<FieldDescription> slots;
  slots.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    slots.push_back(
        {boost::replace_first_copy(std::string{field.name}, "[]", fmt::format("[{}]", i)),
         field.offset % kPart + i * stride});
  }
  return slots;
}

/// The record's first `base_size` bytes are the runtime's.
std::vector<FieldDescription> checked_slots(const tessera_record_description& record,
                                            std::size_t base_size = 0) {
  check_name_and_tag(record.name, record.tag);
  require(record.size <= kMaxRecordSize, "a record is 16 KiB at most: use an array");
  require(record.size >= base_size, "a reference's struct must begin with its base");
  require(record.slots != nullptr || record.slot_count == 0, "the list of slots is null");
  std::vector<FieldDescription> slots;
  std::set<std::size_t> offsets;
  for (const tessera_field& field : std::span{record.slots, record.slot_count}) {
    require(field.name != nullptr, "a slot needs a name");
    for (FieldDescription& slot : slots_in(field)) {
      if (slot.offset % sizeof(Ref) != 0 || slot.offset < base_size ||
          slot.offset + sizeof(Ref) > record.size || !offsets.insert(slot.offset).second) {
        throw std::invalid_argument{
            fmt::format("the slot {:?} of {:?} is misaligned, outside the record or listed twice",
                        slot.name, record.name)};
      }
      slots.push_back(std::move(slot));
    }
  }
  return slots;
}

template <class Base, class Mirror>
TypeDescription extension_of(const tessera_record_description& given) {
  static_assert(sizeof(Base) == sizeof(Mirror));
  require(given.finalizer == nullptr, "a reference cannot have a finalizer");
  const TypeDescription& base = *describe(type_of<Base>());
  std::vector<FieldDescription> slots = checked_slots(given, sizeof(Base));
  slots.insert(slots.begin(), base.references.begin(), base.references.end());
  auto record = TypeDescription::record(given.name, given.size, std::move(slots));
  record.layout.role = base.layout.role;
  record.leading_slots = 0;
  record.base = type_of<Base>();
  record.can_be_cloned = false;
  return record;
}

TypeDescription reference_type(const tessera_record_description& given, unsigned kind) {
  if (kind == TESSERA_TAG_SOFT) return extension_of<Soft<Object>, tessera_soft_base>(given);
  if (kind == TESSERA_TAG_WEAK) return extension_of<Weak<Object>, tessera_reference_base>(given);
  require(kind == TESSERA_TAG_PHANTOM, "a reference is soft, weak or phantom");
  return extension_of<Phantom<Object>, tessera_reference_base>(given);
}

tessera_array_type array_type(const char* name, unsigned tag, Shape shape, std::size_t element_size,
                              std::vector<FieldDescription> slots = {}) {
  check_name_and_tag(name, tag);
  require(element_size != 0 && element_size <= UINT16_MAX, "an element has 1 to 65,535 bytes");
  const std::size_t offset = element_size % 8 == 0 ? 8 : sizeof(Word);  // as in tessera_elements
  const auto array = TypeDescription::array(name, shape, offset, element_size, std::move(slots));
  return {register_tagged(array, tag), array.layout.fixed_size + 1U, array.layout.element_size,
          shape == Shape::reference_array};
}

}  // namespace

void tessera::internals::c::tag_own_types() {
  set_tag(type_of<String>(), TESSERA_TAG_STRING);
  set_tag(type_of<Soft<Object>>(), TESSERA_TAG_SOFT);
  set_tag(type_of<Weak<Object>>(), TESSERA_TAG_WEAK);
  set_tag(type_of<Ephemeron<Object, Object>>(), TESSERA_TAG_EPHEMERON);
  set_tag(type_of<Phantom<Object>>(), TESSERA_TAG_PHANTOM);
  set_tag(type_of<ReferenceQueue>(), TESSERA_TAG_QUEUE);
  set_tag(type_of<Loader>(), TESSERA_TAG_LOADER);
  set_tag(type_of<Class>(), TESSERA_TAG_CLASS);
}

tessera_status tessera_define_record(const tessera_record_description* description,
                                     tessera_record_type* type) {
  return status_of([&] {
    const tessera_record_description& given = *description;
    std::vector<FieldDescription> slots = checked_slots(given);
    auto record = TypeDescription::record(given.name, given.size, std::move(slots));
    if (given.finalizer != nullptr) {
      record.finalizer = [given](Mutator& m, Ref object) {
        call(given.finalizer, m, object, given.finalizer_data);
      };
    }
    *type = {
        register_tagged(record, given.tag),
        static_cast<std::uint16_t>(given.finalizer != nullptr ? 0 : record.layout.fixed_size + 1),
        record.leading_slots};
  });
}

tessera_status tessera_define_reference(const tessera_record_description* description,
                                        unsigned kind, tessera_record_type* type) {
  return status_of(
      [&] { *type = {register_tagged(reference_type(*description, kind), description->tag)}; });
}

tessera_status tessera_define_reference_array(const char* name, unsigned tag,
                                              tessera_array_type* type) {
  return status_of([&] { *type = array_type(name, tag, Shape::reference_array, sizeof(Ref)); });
}

tessera_status tessera_define_data_array(const char* name, unsigned tag, size_t element_size,
                                         tessera_array_type* type) {
  return status_of([&] { *type = array_type(name, tag, Shape::data_array, element_size); });
}

tessera_status tessera_define_record_array(const tessera_record_description* element,
                                           tessera_array_type* type) {
  return status_of([&] {
    std::vector<FieldDescription> slots = checked_slots(*element);
    require(element->finalizer == nullptr, "an element cannot have a finalizer");
    require(slots.empty() || element->size % sizeof(Ref) == 0,
            "the size of an element with slots is a multiple of a reference's");
    const Shape shape = slots.empty() ? Shape::data_array : Shape::record_array;
    *type = array_type(element->name, element->tag, shape, element->size, std::move(slots));
  });
}

const char* tessera_type_name(tessera_ref value) {
  if (!tessera_is_object(value)) return nullptr;
  return describe(load_header(target_of(any(value).ref())).type())->name.c_str();
}
