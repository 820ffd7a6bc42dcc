#include <utility>

#include <tessera/experiments/traces/agent/scribe.hpp>

namespace tessera::traces {
namespace {

constexpr std::size_t kActionsPerBlock = std::size_t{1} << 14;

}  // namespace

Scribe::Scribe(ClassTable& classes, const std::filesystem::path& journal)
    : classes_{classes}, journal_{journal}, types_{kJvmTableType + 1} {
  block_.new_types.push_back({"(held by the JVM)", Form::reference_array});
}

void Scribe::write(Action::Kind kind, std::uint64_t object, std::uint64_t other,
                   std::array<std::uint64_t, 3> numbers) {
  block_.actions.push_back({kind, thread_, object, other, numbers});
  if (block_.actions.size() == kActionsPerBlock) write_block();
}

void Scribe::write_block() {
  journal_.write(std::exchange(block_, {}));
  block_.actions.reserve(kActionsPerBlock);
}

void Scribe::flush() {
  write_block();
  journal_.wait();
}

std::uint32_t Scribe::type_number(JavaClass& type) {
  if (!type.type_number) {
    type.type_number = types_++;
    block_.new_types.push_back(type.type);
  }
  return *type.type_number;
}

std::uint64_t Scribe::next_serial() {
  if (++serials_ >> Tag::kSerialBits != 0) throw std::length_error{"there are too many objects"};
  return serials_;
}

Tag Scribe::introduce(jobject object, std::uint32_t class_index, std::uint64_t original) {
  JavaClass& type = classes_[class_index];
  std::uint64_t target = 0;
  if (type.referent != nullptr)
    target = identify_alone(jni->GetObjectField(object, type.referent)).serial;

  Tag tag = class_index == ClassTable::kClassClass
                ? classes_.tag_of(static_cast<jclass>(object))
                : Tag{.class_index = class_index % (1U << Tag::kClassBits)};
  tag.serial = next_serial() % (std::uint64_t{1} << Tag::kSerialBits);
  tag.put_on(object);
  if (type.type.form == Form::soft && target != 0) soft_.push_back(jni->NewWeakGlobalRef(object));
  jlong size = 0;
  check(jvmti->GetObjectSize(object, &size));
  seen_bytes_ += static_cast<std::uint64_t>(size);

  if (original != 0) {
    write(Action::Kind::clone, tag.serial, original);
  } else {
    const jsize length =
        type.type.is_array() ? jni->GetArrayLength(static_cast<jarray>(object)) : 0;
    write(Action::Kind::make, tag.serial, target,
          {type_number(type), static_cast<std::uint64_t>(length)});
  }
  return tag;
}

Tag Scribe::identify(jobject object) {
  const Tag tag = identify_alone(object);
  read_unread();
  return tag;
}

Tag Scribe::identify_alone(jobject object) {
  if (object == nullptr) return {};
  if (const Tag known = Tag::of(object); known.serial != 0) return known;
  const LocalFrame frame;
  unread_.push_back(jni->NewGlobalRef(object));
  return introduce(object, classes_.index_of(jni->GetObjectClass(object)));
}

void Scribe::read_slots(jobject object) {
  if (object == nullptr) return;
  if (Tag::of(object).serial == 0) {
    identify_alone(object);
  } else {
    read_slots_alone(object);
  }
  read_unread();
}

void Scribe::read_unread() {
  while (!unread_.empty()) {
    jobject object = unread_.back();
    unread_.pop_back();
    read_slots_alone(object);
    jni->DeleteGlobalRef(object);
  }
}

void Scribe::read_slots_alone(jobject object) {
  const Tag tag = Tag::of(object);
  const JavaClass& type = classes_.class_of(tag);
  for (std::size_t slot = 0; slot < type.fields.size(); ++slot)
    store_found(tag.serial, slot, jni->GetObjectField(object, type.fields[slot].id));
  if (type.type.form != Form::reference_array) return;
  auto* const array = static_cast<jobjectArray>(object);
  for (jsize i = 0, length = jni->GetArrayLength(array); i < length; ++i)
    store_found(tag.serial, static_cast<std::uint64_t>(i), jni->GetObjectArrayElement(array, i));
}

void Scribe::store_found(std::uint64_t holder, std::uint64_t slot, jobject value) {
  if (value == nullptr) return;
  write(Action::Kind::store, holder, identify_alone(value).serial, {slot});
  jni->DeleteLocalRef(value);
}

void Scribe::find_cleared_soft_references() {
  std::erase_if(soft_, [&](jweak handle) {
    const LocalFrame frame;
    if (jobject reference = jni->NewLocalRef(handle)) {
      const Tag tag = Tag::of(reference);
      if (jni->GetObjectField(reference, classes_.class_of(tag).referent) != nullptr) return false;
      write(Action::Kind::clear, tag.serial);
    }
    jni->DeleteWeakGlobalRef(handle);
    return true;
  });
}

std::uint64_t Scribe::statics_of(jclass handle) {
  JavaClass& type = classes_[classes_.index_of(handle)];
  if (type.statics_serial != 0 || type.statics.empty()) return type.statics_serial;
  const std::uint64_t class_object = identify(handle).serial;
  type.statics_serial = next_serial();
  write(Action::Kind::make, type.statics_serial, 0, {kJvmTableType, type.statics.size()});
  write(Action::Kind::store, class_object, type.statics_serial,
        {classes_[ClassTable::kClassClass].fields.size()});
  for (std::size_t slot = 0; slot < type.statics.size(); ++slot)
    store_found(type.statics_serial, slot,
                jni->GetStaticObjectField(handle, type.statics[slot].id));
  read_unread();
  return type.statics_serial;
}

}  // namespace tessera::traces
