#include <fmt/format.h>

#include <tessera/runtime/inspection/hprof/class_writer.hpp>
#include <tessera/runtime/inspection/links.hpp>
#include <tessera/runtime/references/references.hpp>

namespace tessera::internals::hprof {
namespace {

std::size_t width_of(Type type) { return type == Type::object ? kId : size_of(type); }

/// We know only the size of plain data, and for these two the name.
Type element_type_of(const TypeDescription& array) {
  if (array.name == "tessera::Array<float>") return Type::real32;
  if (array.name == "tessera::Array<double>") return Type::real64;
  const std::size_t size = array.layout.element_size;
  return size == 2 ? Type::int16 : size == 4 ? Type::int32 : size == 8 ? Type::int64 : Type::int8;
}

/// The plain data between the slots shows as ints, each named for its offset.
std::vector<Member> fields_of(const TypeDescription& record, std::size_t from) {
  std::vector<Member> fields;
  for (std::size_t offset = from; offset + kHeaderSize < record.layout.fixed_size;) {
    const FieldDescription* const slot = record.field_at(offset);
    fields.push_back(slot != nullptr
                         ? Member{std::string{unqualified(slot->name)}, Type::object, offset}
                         : Member{fmt::format("data@{}", offset), Type::int32, offset});
    offset += width_of(fields.back().type);
  }
  return fields;
}

}  // namespace

ClassWriter::ClassWriter(Output& out, MadeUpIds& ids, World& world, const LiveObjects& live)
    : out_{out}, ids_{ids} {
  add_java_classes();
  live.for_each([&](Address object) {
    const TypeId type = header_at(object).type();
    const auto index = static_cast<std::size_t>(type);
    if (index >= by_type_.size()) by_type_.resize(index + 1);
    if (by_type_[index] == 0) by_type_[index] = add(class_for(type, world, live));
  });
}

// The tools know weak references and the names of threads by these classes and fields.
void ClassWriter::add_java_classes() {
  const auto id_of_new = [&](DumpClass type) { return classes_[add(std::move(type))].id; };
  const Word object = super_by_role_[Role::plain] = id_of_new({"java/lang/Object"});
  for (const char* name :
       {"java/lang/Class", "java/lang/ClassLoader", "[Z", "[C", "[F", "[D", "[B", "[S", "[I", "[J"})
    add({name, object});
  add({.name = std::string{kMarkerClass},
       .super = object,
       .statics = {{"version", Type::int32, kVersion}}});
  // VisualVM takes the width of a reference from these two, and fails on wide ids without them.
  add({.name = "java/lang/Class$Atomic",
       .super = object,
       .statics = {{"annotationDataOffset", Type::int64, 2 * kId},
                   {"annotationTypeOffset", Type::int64, 3 * kId}}});
  string_ = add({"java/lang/String", object, {{"value"}}});
  thread_ = add({"java/lang/Thread",
                 object,
                 {{"name"},
                  {"daemon", Type::boolean},
                  {"priority", Type::int32},
                  {"tid", Type::int64},
                  {"threadStatus", Type::int32}}});
  const Word reference = id_of_new({"java/lang/ref/Reference", object, {{"referent"}}});
  for (const auto& [role, kind] : {std::pair{Role::soft, "Soft"},
                                   {Role::weak, "Weak"},
                                   {Role::finalizer, "Final"},
                                   {Role::phantom, "Phantom"}})
    super_by_role_[role] = id_of_new({.name = fmt::format("java/lang/ref/{}Reference", kind),
                                      .super = reference,
                                      .is_reference = true});
  super_by_role_[Role::instance] = object;
  super_by_role_[Role::ephemeron] = super_by_role_[Role::weak];
  for (const Role role : {Role::cleanup, Role::watcher, Role::class_anchor})
    super_by_role_[role] = super_by_role_[Role::phantom];
}

DumpClass ClassWriter::class_for(TypeId type, World& world, const LiveObjects& live) const {
  const TypeDescription& own = *describe(type);
  const Role role = role_of(type);
  DumpClass result{.name = own.layout.is_array() ? "[L" + own.name + ';' : own.name,
                   .super = super_by_role_.at(role),
                   .statics = {{std::string{kFixedSize}, Type::int32, own.layout.fixed_size},
                               {std::string{kElementSize}, Type::int32, own.layout.element_size}},
                   .is_reference = role >= Role::soft};
  if (!own.layout.is_array()) {
    result.fields = fields_of(own, result.is_reference ? sizeof(Ref) : 0);
  } else if (own.layout.shape == Shape::data_array) {
    result.element_type = element_type_of(own);
  } else {
    for (const FieldDescription& slot : own.references)
      result.statics.push_back(
          {fmt::format("{}{}", kSlotPrefix, unqualified(slot.name)), Type::int32, slot.offset});
  }
  // An instance leads to its class here as it does in the heap, so such a class is no root.
  if (const Ref owner =
          role == Role::instance ? world.parts().references->class_of(type) : Ref::null;
      live.contains(owner)) {
    result.statics.push_back({"$class", Type::object, static_cast<Word>(owner)});
    result.is_root = false;
  }
  return result;
}

// An array of plain data has no place for its class. So it names a trace with the class's serial.
std::uint32_t ClassWriter::add(DumpClass type) {
  type.id = ids_.next();
  type.serial = count() + 1;
  for (const Member& field : type.fields) type.instance_size += width_of(field.type);
  if (type.is_reference) type.instance_size += kId;
  for (const auto* members : {&type.fields, &type.statics}) {
    for (const Member& member : *members) string_id(member.name);
  }
  const Word name = string_id(type.name);
  add_trace(type.serial, 0);
  out_.begin(Record::load_class, 8 + 2 * kId);
  out_.put(type.serial, 4);
  out_.put_id(type.id);
  out_.put(type.serial, 4);
  out_.put_id(name);
  classes_.push_back(std::move(type));
  return count() - 1;
}

Word ClassWriter::string_id(const std::string& text) {
  const auto [entry, is_new] = strings_.try_emplace(text);
  if (is_new) {
    out_.begin(Record::string, kId + text.size());
    out_.put_id(entry->second = ids_.next());
    out_.put(text);
  }
  return entry->second;
}

void ClassWriter::add_trace(std::uint32_t serial, std::uint32_t thread) {
  out_.begin(Record::trace, 12);
  for (const std::uint32_t number : {serial, thread, 0U}) out_.put(number, 4);
}

void ClassWriter::dump() {
  for (const DumpClass& type : classes_) dump(type);
  for (const DumpClass& type : classes_) {
    if (!type.is_root) continue;
    out_.begin(Item::root_class, kId);
    out_.put_id(type.id);
  }
}

void ClassWriter::dump(const DumpClass& type) {
  std::size_t size = 7 * kId + 14 + (type.fields.size() + type.statics.size()) * (kId + 1);
  for (const Member& member : type.statics) size += width_of(member.type);
  out_.begin(Item::class_dump, size);
  out_.put_id(type.id);
  out_.put(type.serial, 4);
  out_.put_id(type.super);
  for (int unused = 0; unused < 5; ++unused) out_.put_id(0);  // the loader, the signers and so on
  out_.put(type.instance_size, 4);
  out_.put(0, 2);  // no constant pool
  for (const auto* members : {&type.statics, &type.fields}) {
    out_.put(members->size(), 2);
    for (const Member& member : *members) {
      out_.put_id(strings_.at(member.name));
      out_.put(member.type);
      if (members == &type.statics) out_.put(member.value, width_of(member.type));
    }
  }
}

}  // namespace tessera::internals::hprof
