#include <ranges>

#include <boost/algorithm/string.hpp>
#include <boost/interprocess/file_mapping.hpp>
#include <boost/interprocess/mapped_region.hpp>
#include <fmt/format.h>

#include <tessera/experiments/dumps/dump_index.hpp>
#include <tessera/experiments/dumps/dump_reader.hpp>
#include <tessera/experiments/io/table.hpp>

namespace tessera::experiments::dumps {
namespace {

using hprof::Item;
using hprof::Type;

/// How to read the objects of one class.
struct Form {
  std::uint32_t type_number = 0;
  std::vector<Type> fields{};
  std::optional<std::uint64_t> fixed_size{};  // these two are known only for our dumps
  std::uint64_t element_size = 0;
  Vertex class_vertex = kNoVertex;  // if its statics hold anything
};

/// The namespaces that every other name has would only make the paths long.
std::string readable(std::string_view raw, bool is_ours) {
  std::string name = printable(std::string{raw});
  const std::size_t dimensions = std::min(name.find_first_not_of('['), name.size());
  const bool wraps_a_name = dimensions != 0 && name.ends_with(';');
  if (wraps_a_name) name = name.substr(dimensions + 1, name.size() - dimensions - 2);
  for (std::size_t i = 0; wraps_a_name && !is_ours && i < dimensions; ++i) name += "[]";
  if (!is_ours) std::ranges::replace(name, '/', '.');
  boost::replace_all(name, "tessera::Array<char>", "String");
  for (const char* prefix : {"tessera::", "{anonymous}::", "(anonymous namespace)::"})
    boost::erase_all(name, prefix);
  boost::replace_all(name, " >", ">");
  return name;
}

class GraphBuilder {
 public:
  explicit GraphBuilder(std::string_view file) : index_{file} {
    for (const auto& [id, type] : index_.classes) {
      if (index_.text(type.name) != hprof::kMarkerClass) continue;
      is_ours_ = true;
      if (static_of(type, "version") > hprof::kVersion)
        throw ConfigurationError{"its format is newer than this version of Tessera"};
    }
    // What a dump of ours makes up for Java's tools is no part of the heap.
    std::erase_if(objects_, [&](const auto& object) {
      return is_ours_ && object.item != nullptr && object.id % 2 != 0;
    });
    if (objects_.size() >= kNoVertex - 1)
      throw ConfigurationError{"it has over four thousand million objects"};
    std::ranges::sort(objects_, {}, &DumpIndex::Object::id);
  }

  HeapGraph build() && {
    graph_.type_numbers.reserve(objects_.size() + 1);
    graph_.bytes.reserve(objects_.size() + 1);
    graph_.first_edge.reserve(objects_.size() + 2);
    graph_.first_edge.push_back(0);
    add_roots();
    for (const DumpIndex::Object& object : objects_)
      object.item == nullptr ? add_class(object.id) : add_object(index_.cursor_at(object.item));
    return std::move(graph_);
  }

 private:
  Vertex vertex_of(Id id) const {
    const auto found = std::ranges::lower_bound(objects_, id, {}, &DumpIndex::Object::id);
    return found != objects_.end() && found->id == id
               ? static_cast<Vertex>(found - objects_.begin()) + 1
               : kNoVertex;
  }

  std::string name_of(Id string) const { return readable(index_.text(string), is_ours_); }

  std::optional<std::uint64_t> static_of(const DumpIndex::Class& type,
                                         std::string_view name) const {
    for (const DumpIndex::Member& member : type.statics) {
      if (is_ours_ && index_.text(member.name) == name) return member.value;
    }
    return {};
  }

  std::uint32_t add_type(VertexType type) {
    graph_.types.push_back(std::move(type));
    return static_cast<std::uint32_t>(graph_.types.size() - 1);
  }

  void add_edge(Id target, std::size_t slot) {
    if (const Vertex to = target == 0 ? kNoVertex : vertex_of(target); to != kNoVertex)
      graph_.edges.push_back({to, static_cast<std::uint32_t>(slot)});
  }

  void end_vertex(std::uint32_t type_number, std::uint64_t bytes) {
    graph_.type_numbers.push_back(type_number);
    graph_.bytes.push_back(bytes);
    graph_.first_edge.push_back(graph_.edges.size());
  }

  std::string text_of(const DumpIndex::Root& root) const {
    if (root.kind == Item::root_global)
      return is_ours_ ? name_of(root.detail) : "native handle root";
    if (root.kind == Item::root_monitor) return "held monitor root";
    if (root.kind == Item::root_class || root.kind == Item::root_unknown) return "runtime root";
    const auto thread = index_.thread_names.find(root.detail);
    return thread == index_.thread_names.end()
               ? "local root"
               : fmt::format("local root (thread {:?})", index_.text(thread->second));
  }

  // A path begins at the first root that leads to its object, so those that last come first.
  void add_roots() {
    std::array<std::vector<DumpIndex::Root>, 3> by_rank;
    for (const DumpIndex::Root& root : index_.roots) {
      const bool is_global = root.kind == Item::root_class || root.kind == Item::root_global;
      by_rank.at(is_global ? 0 : root.kind == Item::root_monitor ? 2 : 1).push_back(root);
    }
    VertexType type{.name = "all roots", .is_object = false};
    std::map<std::string, std::size_t> slots;
    for (const DumpIndex::Root& root : by_rank | std::views::join) {
      const auto [slot, is_new] = slots.emplace(text_of(root), slots.size());
      if (is_new) type.slots.push_back(slot->first);
      add_edge(root.object, slot->second);
    }
    end_vertex(add_type(std::move(type)), 0);
  }

  void add_class(Id id) {
    const DumpIndex::Class& own = index_.classes.at(id);
    VertexType type{.name = "class " + name_of(own.name), .is_object = false};
    for (const DumpIndex::Member& member : own.statics) {
      if (member.type != Type::object) continue;
      add_edge(member.value, type.slots.size());
      type.slots.push_back("static " + name_of(member.name));
    }
    end_vertex(add_type(std::move(type)), 0);
  }

  const DumpIndex::Class& class_with(Id id) const {
    const auto found = index_.classes.find(id);
    if (found == index_.classes.end())
      throw ConfigurationError{"it is damaged: an object has no class"};
    return found->second;
  }

  void add_fields(Id class_id, Form& form, VertexType& type) const {
    constexpr int kDeepest = 1000;
    for (int depth = 0; class_id != 0; ++depth, class_id = class_with(class_id).super) {
      if (depth == kDeepest) throw ConfigurationError{"it is damaged: a class extends itself"};
      const DumpIndex::Class& owner = class_with(class_id);
      for (const DumpIndex::Member& field : owner.fields) {
        form.fields.push_back(field.type);
        if (field.type != Type::object) continue;
        if (index_.text(field.name) == "referent" &&
            index_.text(owner.name) == "java/lang/ref/Reference")
          type.weak_slot = static_cast<std::uint32_t>(type.slots.size());
        type.slots.push_back(name_of(field.name));
      }
    }
    type.slots.emplace_back("its class");
  }

  const Form& form_of(Id class_id, bool is_array) {
    const auto [entry, is_new] = forms_.at(is_array ? 1 : 0).try_emplace(class_id);
    Form& form = entry->second;
    if (!is_new) return form;
    const DumpIndex::Class& own = class_with(class_id);
    VertexType type{.name = name_of(own.name), .is_array = is_array};
    if (!is_array) add_fields(class_id, form, type);
    for (const DumpIndex::Member& member : own.statics) {
      if (member.type == Type::object && member.value != 0) form.class_vertex = vertex_of(class_id);
      if (is_array && index_.text(member.name).starts_with(hprof::kSlotPrefix))
        type.slots.push_back(
            readable(index_.text(member.name).substr(hprof::kSlotPrefix.size()), true));
    }
    form.fixed_size = static_of(own, hprof::kFixedSize);
    form.element_size = static_of(own, hprof::kElementSize).value_or(0);
    form.type_number = add_type(std::move(type));
    return form;
  }

  /// Only a dump of ours has a class for an array of data, which its trace's serial names.
  const Form& form_of_data(std::uint64_t serial, Type element) {
    if (const auto found = index_.class_by_serial.find(serial);
        is_ours_ && found != index_.class_by_serial.end())
      return form_of(found->second, true);
    constexpr std::array kNames{"boolean[]", "char[]",  "float[]", "double[]",
                                "byte[]",    "short[]", "int[]",   "long[]"};
    if (element == Type::object)
      throw ConfigurationError{"it is damaged: an array of data holds objects"};
    const auto [entry, is_new] = data_forms_.try_emplace(element);
    if (is_new)
      entry->second.type_number =
          add_type({.name = kNames.at(static_cast<std::size_t>(element) - 4), .is_array = true});
    return entry->second;
  }

  /// For HotSpot's dumps the size is an estimate, with references as wide as the ids.
  void end_object(const Form& form, std::uint64_t dumped_bytes, std::uint64_t own_element_bytes) {
    const std::uint64_t size =
        form.fixed_size ? *form.fixed_size + own_element_bytes : 2 * index_.id_size + dumped_bytes;
    end_vertex(form.type_number, align_up(size, kAlignment));
  }

  void add_object(Cursor item) {
    const auto kind = static_cast<Item>(item.number(1));
    item.id();
    const std::uint64_t serial = item.number(4);
    if (kind == Item::instance) return add_instance(item);
    const std::uint64_t length = item.number(4);
    if (kind == Item::primitive_array) {
      const Type element = item.type();
      return end_object(form_of_data(serial, element), length * size_of(element),
                        length * size_of(element));
    }
    const Form& form = form_of(item.id(), true);
    for (std::uint64_t slot = 0; slot < length; ++slot) add_edge(item.id(), slot);
    end_object(form, length * index_.id_size,
               length / graph_.types[form.type_number].slots_each() * form.element_size);
  }

  void add_instance(Cursor item) {
    const Form& form = form_of(item.id(), false);
    const std::uint64_t size = item.number(4);
    Cursor fields = item.part(size);
    std::uint32_t slot = 0;
    for (const Type type : form.fields) {
      const std::uint64_t value = fields.number(fields.width_of(type));
      if (type == Type::object) add_edge(value, slot++);
    }
    if (form.class_vertex != kNoVertex) graph_.edges.push_back({form.class_vertex, slot});
    end_object(form, size, 0);
  }

  DumpIndex index_;
  std::vector<DumpIndex::Object>& objects_ = index_.objects;
  bool is_ours_ = false;
  HeapGraph graph_;
  std::array<std::unordered_map<Id, Form>, 2> forms_;  // of records, and of arrays
  std::map<Type, Form> data_forms_;
};

}  // namespace

HeapGraph read_dump(const Path& path) {
  namespace ipc = boost::interprocess;
  if (!is_other(path)) open_input(path);
  try {
    if (is_other(path))
      throw ConfigurationError{"it is a pipe or a device; save the dump in a file first"};
    if (file_size(path) == 0) throw ConfigurationError{"it is empty"};
    const ipc::mapped_region file{ipc::file_mapping{path.c_str(), ipc::read_only}, ipc::read_only};
    return GraphBuilder{{static_cast<const char*>(file.get_address()), file.get_size()}}.build();
  } catch (const ConfigurationError& error) {
    throw ConfigurationError{fmt::format("{}: {}", printable(path), error.what())};
  }
}

}  // namespace tessera::experiments::dumps
