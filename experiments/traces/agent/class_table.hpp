#pragma once

#include <deque>
#include <optional>
#include <unordered_map>

#include <tessera/experiments/traces/agent/jvm.hpp>
#include <tessera/experiments/traces/agent/rewriter.hpp>
#include <tessera/experiments/traces/format/object_type.hpp>

namespace tessera::traces {

struct JavaField {
  jfieldID id = nullptr;
  std::string name;
  std::string signature;
};

/// A slot is a place in `fields` or in `statics`, which list only references.
struct JavaClass {
  using Slot = std::optional<std::uint32_t>;

  bool is_described = false;
  bool is_hidden = false;  // as a lambda's is, so that its code has no hooks
  std::string signature;
  const JavaClass* superclass = nullptr;
  ObjectType type;
  std::vector<JavaField> fields;  // the inherited ones first
  std::vector<JavaField> statics;
  jfieldID referent = nullptr;

  std::optional<std::uint32_t> type_number;  // once the journal has its type
  std::uint64_t statics_serial = 0;          // once the journal has its static fields

  // These remember the answers to the ClassTable's searches.
  std::unordered_map<jint, Slot> slots_by_number;
  std::unordered_map<jlong, Slot> slots_by_offset;
};

/// The classes that the agent has met. It holds no reference to one, so they can be unloaded.
class ClassTable {
 public:
  ClassTable(Rewriter& rewriter, jclass hooks);

  std::size_t size() const { return classes_.size(); }
  JavaClass& operator[](std::size_t index) { return classes_[index]; }

  /// The tag of a class object, which gets an index if it has none.
  Tag tag_of(jclass type);

  /// Like `tag_of`, and describes the class, which the JVM must have prepared.
  std::uint32_t index_of(jclass type);

  JavaClass& class_of(Tag object) {
    return classes_[object.is_class ? kClassClass : object.class_index];
  }
  static constexpr std::uint32_t kClassClass = 1;

  /// These find a field by the rewriter's number for it, or by the offset that Unsafe uses. There
  /// is no slot for the fields of java.lang.ref.Reference, or for one that another class declares
  /// as static.
  JavaClass::Slot field_slot(JavaClass& type, jint number);
  JavaClass::Slot static_slot(JavaClass& type, jint number);
  JavaClass::Slot slot_at(JavaClass& type, jclass handle, jlong offset, bool is_static);

 private:
  void describe(JavaClass& type, jclass handle);

  Rewriter& rewriter_;
  jclass hooks_;
  jmethodID offset_of_;
  std::deque<JavaClass> classes_{1};  // The first stands for a class that has no index yet.
};

}  // namespace tessera::traces
