#include <fmt/format.h>

#include <tessera/experiments/dumps/dump_index.hpp>
#include <tessera/regions/errors.hpp>

namespace tessera::experiments::dumps {

using hprof::Item;
using hprof::Record;
using hprof::Type;

std::string_view Cursor::bytes(std::size_t count) {
  if (count > left_.size())
    throw ConfigurationError{"it is cut off or damaged: a record ends too soon"};
  const std::string_view taken = left_.substr(0, count);
  left_.remove_prefix(count);
  return taken;
}

Type Cursor::type() {
  const auto type = static_cast<Type>(number(1));
  if (type == Type::object || (type >= Type::boolean && type <= Type::int64)) return type;
  throw ConfigurationError{"it is damaged: a value has an unknown type"};
}

DumpIndex::DumpIndex(std::string_view file) : end_{file.data() + file.size()} {
  if (file.starts_with("\x1f\x8b")) throw ConfigurationError{"it is compressed; gunzip it first"};
  if (!file.starts_with(hprof::kMagic.substr(0, hprof::kMagic.size() - 1)))
    throw ConfigurationError{"it is no heap dump in the HPROF format"};
  Cursor heading{file, 0};
  heading.bytes(hprof::kMagic.size() + 1);
  id_size = heading.number(4);
  if (id_size != 4 && id_size != 8)
    throw ConfigurationError{"it is damaged: its ids have neither 4 nor 8 bytes"};
  heading.bytes(8);
  bool is_whole = false;
  for (Cursor records{heading.rest(), id_size}; !records.is_at_end();) {
    const auto tag = static_cast<Record>(records.number(1));
    records.bytes(4);
    if (is_whole && (tag == Record::segment || tag == Record::heap_dump))
      throw ConfigurationError{"it has more than one dump in it"};
    read_record(tag, records.part(records.number(4)));
    is_whole |= tag == Record::end || tag == Record::heap_dump;
  }
  if (!is_whole) throw ConfigurationError{"it is cut off: the dump has no end"};
}

std::string_view DumpIndex::text(Id string) const {
  const auto found = strings_.find(string);
  return found == strings_.end() ? std::string_view{} : found->second;
}

void DumpIndex::read_record(Record tag, Cursor body) {
  if (tag == Record::string) {
    const Id id = body.id();
    strings_[id] = body.rest();
  } else if (tag == Record::load_class || tag == Record::start_thread) {
    const std::uint64_t serial = body.number(4);
    const Id id = body.id();
    body.bytes(4);
    if (tag == Record::load_class) class_by_serial[serial] = id;
    (tag == Record::load_class ? classes[id].name : thread_names[serial]) = body.id();
  } else if (tag == Record::segment || tag == Record::heap_dump) {
    while (!body.is_at_end()) read_item(body);
  }
}

void DumpIndex::read_item(Cursor& segment) {
  const char* const start = segment.position();
  const auto kind = static_cast<Item>(segment.number(1));
  if (kind == Item::class_dump) return read_class(segment);
  const Id id = segment.id();
  switch (kind) {
    case Item::root_unknown:
    case Item::root_class:
    case Item::root_monitor:
      return roots.push_back({kind, id});
    case Item::root_global:
      return roots.push_back({kind, id, segment.id()});
    case Item::root_native_stack:
    case Item::root_thread_block:
      return roots.push_back({kind, id, segment.number(4)});
    case Item::root_native_local:
    case Item::root_frame:
    case Item::root_thread:
      return roots.push_back({kind, id, segment.number(8) >> 32});
    case Item::instance:
      segment.bytes(4 + id_size);
      segment.bytes(segment.number(4));
      return objects.push_back({id, start});
    case Item::object_array:
      segment.bytes(4);
      segment.bytes((segment.number(4) + 1) * id_size);
      return objects.push_back({id, start});
    case Item::primitive_array: {
      segment.bytes(4);
      const std::uint64_t length = segment.number(4);
      segment.bytes(length * segment.width_of(segment.type()));
      return objects.push_back({id, start});
    }
    default:
      throw ConfigurationError{fmt::format("it is damaged: an item has the unknown tag {:#x}",
                                           static_cast<unsigned>(kind))};
  }
}

void DumpIndex::read_class(Cursor& segment) {
  const Id id = segment.id();
  Class& type = classes[id];
  objects.push_back({id});
  segment.bytes(4);
  type.super = segment.id();
  segment.bytes(5 * id_size + 4);
  for (std::uint64_t constants = segment.number(2); constants != 0; --constants) {
    segment.bytes(2);
    segment.bytes(segment.width_of(segment.type()));
  }
  for (std::vector<Member>* members : {&type.statics, &type.fields}) {
    members->resize(segment.number(2));
    for (Member& member : *members) {
      member = {segment.id(), segment.type()};
      if (members == &type.statics) member.value = segment.number(segment.width_of(member.type));
    }
  }
}

}  // namespace tessera::experiments::dumps
