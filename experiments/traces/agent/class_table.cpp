#include <algorithm>
#include <array>

#include <classfile_constants.h>

#include <tessera/experiments/traces/agent/class_table.hpp>

namespace tessera::traces {
namespace {

struct Primitive {
  char signature;
  std::uint32_t bytes;
  const char* name;
};

const Primitive* find_primitive(char signature) {
  static constexpr auto kPrimitives = std::to_array<Primitive>({{'Z', 1, "boolean"},
                                                                {'B', 1, "byte"},
                                                                {'C', 2, "char"},
                                                                {'S', 2, "short"},
                                                                {'I', 4, "int"},
                                                                {'F', 4, "float"},
                                                                {'J', 8, "long"},
                                                                {'D', 8, "double"}});
  const auto* found = std::ranges::find(kPrimitives, signature, &Primitive::signature);
  return found == kPrimitives.end() ? nullptr : found;
}

/// "[Ljava/lang/String;" becomes "java.lang.String[]".
std::string source_name(std::string_view signature) {
  const std::size_t dimensions = signature.find_first_not_of('[');
  const Primitive* const primitive = find_primitive(signature[dimensions]);
  std::string name{primitive != nullptr
                       ? primitive->name
                       : signature.substr(dimensions + 1, signature.size() - dimensions - 2)};
  std::ranges::replace(name, '/', '.');
  for (std::size_t i = 0; i < dimensions; ++i) name += "[]";
  return name;
}

void add_fields(JavaClass& type, jclass handle) {
  jint count = 0;
  jfieldID* ids = nullptr;
  check(jvmti->GetClassFields(handle, &count, &ids));
  for (jfieldID id : take(ids, count)) {
    char* name = nullptr;
    char* signature = nullptr;
    jint modifiers = 0;
    check(jvmti->GetFieldName(handle, id, &name, &signature, nullptr));
    check(jvmti->GetFieldModifiers(handle, id, &modifiers));
    const JavaField field{id, take(name), take(signature)};
    const Primitive* const primitive = find_primitive(field.signature.front());
    if ((modifiers & JVM_ACC_STATIC) != 0) {
      if (primitive == nullptr) type.statics.push_back(field);
    } else if (type.type.name == "java.lang.ref.Reference") {
      // Our references have a target, a queue and a link of their own in place of these fields.
      if (field.name == "referent") type.referent = id;
    } else if (type.type.name == "java.lang.Class" && field.name == "componentType") {
      type.type.data_bytes += 4;  // The JVM keeps a lock here, and takes it out with no hook.
    } else if (primitive == nullptr) {
      type.fields.push_back(field);
    } else if (type.type.name != "java.lang.ref.SoftReference") {  // ours has a timestamp too
      type.type.data_bytes += primitive->bytes;
    }
  }
}

/// As in HotSpot, a `finalize` that only returns is no finalizer.
void look_for_finalizer(JavaClass& type, jclass handle) {
  jint count = 0;
  jmethodID* ids = nullptr;
  check(jvmti->GetClassMethods(handle, &count, &ids));
  for (jmethodID id : take(ids, count)) {
    char* name = nullptr;
    char* signature = nullptr;
    check(jvmti->GetMethodName(id, &name, &signature, nullptr));
    if (take(name) + take(signature) != "finalize()V") continue;
    jint length = 0;
    unsigned char* code = nullptr;
    type.type.has_finalizer = jvmti->GetBytecodes(id, &length, &code) != JVMTI_ERROR_NONE ||
                              take(code, length).size() > 1;
  }
}

JavaClass::Slot find_field(const std::vector<JavaField>& fields, const FieldName& wanted) {
  for (auto slot = static_cast<std::uint32_t>(fields.size()); slot-- != 0;) {
    if (fields[slot].name == wanted.name && fields[slot].signature == wanted.signature) return slot;
  }
  return {};
}

}  // namespace

ClassTable::ClassTable(Rewriter& rewriter, jclass hooks)
    : rewriter_{rewriter},
      hooks_{static_cast<jclass>(jni->NewGlobalRef(hooks))},
      offset_of_{checked(
          jni->GetStaticMethodID(hooks, "offsetOf", "(Ljava/lang/Class;Ljava/lang/String;)J"),
          "the JVM cannot link the hooks")} {
  // A class object has one more slot, for its static fields.
  ++classes_[index_of(jni->GetObjectClass(hooks))].type.slots;
}

Tag ClassTable::tag_of(jclass type) {
  Tag tag = Tag::of(type);
  if (tag.is_class) return tag;
  if (classes_.size() >> Tag::kClassBits != 0)
    throw std::length_error{"the program has loaded over a million classes"};
  tag = {.class_index = classes_.size() % (1U << Tag::kClassBits), .is_class = 1};
  classes_.emplace_back();
  tag.put_on(type);
  return tag;
}

std::uint32_t ClassTable::index_of(jclass type) {
  const std::uint32_t index = tag_of(type).class_index;
  if (!classes_[index].is_described) describe(classes_[index], type);
  return index;
}

void ClassTable::describe(JavaClass& type, jclass handle) {
  const LocalFrame frame;
  char* signature = nullptr;
  check(jvmti->GetClassSignature(handle, &signature, nullptr));
  type.signature = take(signature);
  type.is_described = true;
  if (type.signature.front() == '[') {
    const Primitive* const element = find_primitive(type.signature[1]);
    type.type = {.name = source_name(type.signature),
                 .form = element != nullptr ? Form::data_array : Form::reference_array,
                 .data_bytes = element != nullptr ? element->bytes : 0};
    return;
  }
  if (jclass superclass = jni->GetSuperclass(handle)) {
    type.superclass = &classes_[index_of(superclass)];
    type.type = type.superclass->type;
    type.fields = type.superclass->fields;
    type.referent = type.superclass->referent;
  }
  type.is_hidden = type.signature.find('.') != std::string::npos;
  const std::string& name = type.type.name = source_name(type.signature);
  if (name == "java.lang.ref.Reference") type.type.form = Form::phantom;
  if (name == "java.lang.ref.WeakReference") type.type.form = Form::weak;
  if (name == "java.lang.ref.SoftReference") type.type.form = Form::soft;
  add_fields(type, handle);
  look_for_finalizer(type, handle);
  type.type.slots = static_cast<std::uint32_t>(type.fields.size());
}

JavaClass::Slot ClassTable::field_slot(JavaClass& type, jint number) {
  const auto [entry, is_new] = type.slots_by_number.try_emplace(number);
  if (!is_new) return entry->second;
  const FieldName field = rewriter_.field(static_cast<std::size_t>(number));
  const JavaClass* owner = &type;
  while (owner != nullptr && owner->signature != 'L' + field.owner + ';') owner = owner->superclass;
  return entry->second = owner != nullptr ? find_field(owner->fields, field) : std::nullopt;
}

JavaClass::Slot ClassTable::static_slot(JavaClass& type, jint number) {
  const auto [entry, is_new] = type.slots_by_number.try_emplace(number);
  if (is_new)
    entry->second = find_field(type.statics, rewriter_.field(static_cast<std::size_t>(number)));
  return entry->second;
}

// A static field's offset is within the class object, so the two kinds are remembered apart.
JavaClass::Slot ClassTable::slot_at(JavaClass& type, jclass handle, jlong offset, bool is_static) {
  const auto [entry, is_new] = type.slots_by_offset.try_emplace(is_static ? -offset : offset);
  const std::vector<JavaField>& fields = is_static ? type.statics : type.fields;
  for (std::uint32_t slot = 0; is_new && !entry->second && slot < fields.size(); ++slot) {
    const LocalFrame frame;
    jclass owner = nullptr;
    check(jvmti->GetFieldDeclaringClass(handle, fields[slot].id, &owner));
    jstring name = checked(jni->NewStringUTF(fields[slot].name.c_str()), "the JVM's heap is full");
    if (checked(jni->CallStaticLongMethod(hooks_, offset_of_, owner, name),
                "the JVM does not know a field's offset") == offset)
      entry->second = slot;
  }
  return entry->second;
}

}  // namespace tessera::traces
