#include <boost/locale/encoding_utf.hpp>
#include <fmt/format.h>

#include <tessera/runtime/inspection/hprof/class_writer.hpp>
#include <tessera/runtime/inspection/hprof/writer.hpp>

namespace tessera::internals::hprof {
namespace {

class Writer {
 public:
  Writer(int file, World& world, Pause& pause) : world_{world}, pause_{pause}, out_{file} {}

  // The tools want every string before the first segment.
  void write() {
    std::vector<Word> threads;
    for (const MutatorState* mutator : pause_.mutators())
      threads.push_back(start_thread(*mutator, threads.size() + 1));
    for_each_root(world_, pause_, [&](const Root& root) { classes_.string_id(text_of(root)); });
    classes_.dump();
    for (std::size_t i = 0; i < threads.size(); ++i)
      dump_thread(threads[i], *pause_.mutators()[i], i + 1);
    for_each_root(world_, pause_, [&](const Root& root) { dump_root(root); });
    live_.for_each([&](Address object) { dump_object(object); });
    out_.finish();
  }

 private:
  static std::string text_of(const Root& root) {
    const std::string_view kind = name_of(root.kind, kRootKindNames);
    return root.name.empty() ? fmt::format("{} root", kind)
                             : fmt::format("{} root ({})", kind, root.name);
  }

  std::uint32_t trace_of(std::size_t thread) const {
    return classes_.count() + static_cast<std::uint32_t>(thread);
  }

  Word start_thread(const MutatorState& mutator, std::size_t serial) {
    const Word id = ids_.next();
    const Word name = classes_.string_id(mutator.name());
    classes_.add_trace(trace_of(serial), static_cast<std::uint32_t>(serial));
    out_.begin(Record::start_thread, 8 + 4 * kId);
    out_.put(serial, 4);
    out_.put_id(id);
    out_.put(trace_of(serial), 4);
    for (int i = 0; i < 3; ++i) out_.put_id(name);  // also for its group, and that group's parent
    return id;
  }

  // A local root belongs to a java.lang.Thread, so each mutator gets one, with its name.
  void dump_thread(Word id, const MutatorState& mutator, std::size_t serial) {
    const std::u16string name = boost::locale::conv::utf_to_utf<char16_t>(mutator.name());
    const Word letters = ids_.next();
    const Word string = ids_.next();
    begin_primitive_array(letters, classes_.string(), name.size(), Type::character);
    for (const char16_t letter : name) out_.put(letter, 2);
    begin_instance(string, classes_.string());
    out_.put_id(letters);
    begin_instance(id, classes_.thread());
    out_.put_id(string);
    out_.put(0, 1);  // no daemon
    out_.put(5, 4);  // the normal priority
    out_.put(serial, 8);
    out_.put(5, 4);  // alive and runnable
    out_.begin(Item::root_thread, kId + 8);
    out_.put_id(id);
    out_.put(serial, 4);
    out_.put(trace_of(serial), 4);
  }

  // A global root has a second id, for its handle, which no tool follows. Ours is the root's text.
  void dump_root(const Root& root) {
    if (!live_.contains(root.object)) return;
    if (root.kind == RootKind::local) {
      out_.begin(Item::root_frame, kId + 8);
      put_ref(root.object);
      out_.put(root.thread + 1, 4);
      out_.put(~0U, 4);  // in no known frame
    } else if (root.kind == RootKind::monitor) {
      out_.begin(Item::root_monitor, kId);
      put_ref(root.object);
    } else {
      out_.begin(Item::root_global, 2 * kId);
      put_ref(root.object);
      out_.put_id(classes_.string_id(text_of(root)));
    }
  }

  void dump_object(Address object) {
    const Header header = header_at(object);
    const DumpClass& type = classes_.of(header.type());
    if (header.layout().is_array_with_slots()) return dump_slots(object, header, type);
    if (header.layout().is_array()) return dump_data(object, header.layout(), type);
    begin_instance(pack(object), type);
    for (const Member& field : type.fields) {
      if (field.type == Type::object) {
        put_ref(slot_at(object + field.value));
      } else {
        put_data(object + field.value, 4);
      }
    }
    if (type.is_reference) put_ref(slot_at(object));
  }

  void dump_slots(Address array, Header header, const DumpClass& type) {
    const Layout& layout = header.layout();
    const std::size_t slots_each =
        std::max<std::size_t>(describe(header.type())->references.size(), 1);
    const std::size_t length =
        std::min<std::size_t>(array_length(array), Output::kLargestItem / kId / slots_each);
    out_.begin(Item::object_array, 2 * kId + 8 + length * slots_each * kId);
    out_.put_id(pack(array));
    out_.put(type.serial, 4);
    out_.put(length * slots_each, 4);
    out_.put_id(type.id);
    for_each_slot(array, header,
                  {array_element(array, layout, 0), array_element(array, layout, length)},
                  [&](Address slot) { put_ref(slot_at(slot)); });
  }

  void dump_data(Address array, const Layout& layout, const DumpClass& type) {
    const Range elements = array_elements(array, layout);
    const std::size_t size = size_of(type.element_type);
    const std::size_t length =
        std::min<std::size_t>({elements.size() / size, Output::kLargestItem / size, INT32_MAX});
    begin_primitive_array(pack(array), type, length, type.element_type);
    if (size == 1) return out_.put({pointer_to<char>(elements.begin), length});
    for (std::size_t i = 0; i < length; ++i) put_data(elements.begin + i * size, size);
  }

  void begin_instance(Word id, const DumpClass& type) {
    out_.begin(Item::instance, 2 * kId + 8 + type.instance_size);
    out_.put_id(id);
    out_.put(type.serial, 4);
    out_.put_id(type.id);
    out_.put(type.instance_size, 4);
  }

  void begin_primitive_array(Word id, const DumpClass& type, std::size_t length, Type element) {
    out_.begin(Item::primitive_array, kId + 9 + length * size_of(element));
    out_.put_id(id);
    out_.put(type.serial, 4);
    out_.put(length, 4);
    out_.put(element);
  }

  /// A small integer, and the dead target of a weak reference, come out as null.
  void put_ref(Ref ref) { out_.put_id(live_.contains(ref) ? static_cast<Word>(ref) : 0); }

  void put_data(Address at, std::size_t size) {
    static_assert(std::endian::native == std::endian::little);
    std::uint64_t value = 0;
    std::memcpy(&value, pointer_to(at), size);
    out_.put(value, size);
  }

  World& world_;
  Pause& pause_;
  Output out_;
  MadeUpIds ids_;
  LiveObjects live_{world_, pause_};
  ClassWriter classes_{out_, ids_, world_, live_};
};

}  // namespace

void write_dump(int file, World& world, Pause& pause) { Writer{file, world, pause}.write(); }

}  // namespace tessera::internals::hprof
