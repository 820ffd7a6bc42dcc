#include <algorithm>

#include <tessera/experiments/traces/agent/recording.hpp>

namespace tessera::traces {
namespace {

thread_local std::optional<std::uint16_t> own_number;

}  // namespace

// A new thread takes over the number of one that has ended.
void Recording::enter_thread() {
  if (!own_number) {
    own_number = std::ranges::min_element(thread_numbers_) - thread_numbers_.begin();
    ++thread_numbers_.at(*own_number);
  }
  scribe_.speak_for(*own_number);
}

void Recording::end_thread() {
  if (own_number) --thread_numbers_.at(*own_number);
  own_number.reset();
}

void Recording::end() {
  scribe_.write(Action::Kind::end, 0);
  scribe_.flush();
}

// A reference waits for its target, and a lambda for its fields. Each is met soon afterwards.
void Recording::made(jobject object) {
  const std::uint32_t index = classes_.index_of(jni->GetObjectClass(object));
  if (classes_[index].is_hidden || classes_[index].referent != nullptr) return;
  scribe_.introduce(object, index);
  if (checkpoints_.is_due()) checkpoints_.take();
}

// A `clone` that overrides Object's returns an object that is in the journal already, or null.
void Recording::cloned(jobject original, jobject copy) {
  if (copy == nullptr || Tag::of(copy).serial != 0) return;
  const Tag source = scribe_.identify(original);
  const std::uint32_t index = classes_.index_of(jni->GetObjectClass(copy));
  if (source.is_class || index != source.class_index || Tag::of(copy).serial != 0) return met(copy);
  scribe_.introduce(copy, index, source.serial);
  if (checkpoints_.is_due()) checkpoints_.take();
}

void Recording::store(std::uint64_t holder, std::uint32_t slot, jobject value) {
  scribe_.write(Action::Kind::store, holder, scribe_.identify(value).serial, {slot});
}

void Recording::storing_field(jobject holder, jobject value, jint field) {
  if (holder == nullptr) return;
  const Tag tag = scribe_.identify(holder);
  if (const auto slot = classes_.field_slot(classes_.class_of(tag), field))
    store(tag.serial, *slot, value);
}

void Recording::storing_static(jobject value, jclass holder, jint field) {
  for (; holder != nullptr; holder = jni->GetSuperclass(holder)) {
    if (const auto slot = classes_.static_slot(classes_[classes_.index_of(holder)], field))
      return store(scribe_.statics_of(holder), *slot, value);
  }
}

// The compiler drops a store that is out of bounds, since it knows the length at no cost.
void Recording::storing_element(jobject array, jint index, jobject value) {
  if (array != nullptr)
    store(scribe_.identify(array).serial, static_cast<std::uint32_t>(index), value);
}

void Recording::copied_elements(jobject from, jint from_index, jobject to, jint to_index,
                                jint count) {
  const std::uint64_t target = Tag::of(to).serial;
  if (target == 0) return met(to);  // which reads the elements, as they are after the copy
  scribe_.write(Action::Kind::copy, target, scribe_.identify(from).serial,
                {static_cast<std::uint64_t>(to_index), static_cast<std::uint64_t>(from_index),
                 static_cast<std::uint64_t>(count)});
}

// These two follow an atomic operation, and threads that race may come here in either order. So
// each writes down what the slot holds now, and the last of them is right.
void Recording::stored_element(jobject array, jint index) {
  storing_element(array, index,
                  checked(jni->GetObjectArrayElement(static_cast<jobjectArray>(array), index),
                          "the program has used Unsafe to write outside an array"));
}

void Recording::stored_field(jobject holder, jlong offset) {
  const Tag tag = scribe_.identify(holder);
  JavaClass& type = classes_.class_of(tag);
  if (const auto slot = classes_.slot_at(type, jni->GetObjectClass(holder), offset, false))
    return store(tag.serial, *slot, jni->GetObjectField(holder, type.fields[*slot].id));
  if (!tag.is_class) return;
  auto* const handle = static_cast<jclass>(holder);
  JavaClass& owner = classes_[classes_.index_of(handle)];
  if (const auto slot = classes_.slot_at(owner, handle, offset, true)) {
    store(scribe_.statics_of(handle), *slot,
          jni->GetStaticObjectField(handle, owner.statics[*slot].id));
  }
}

void Recording::getting_target(jobject reference) {
  scribe_.write(Action::Kind::get, scribe_.identify(reference).serial);
}

void Recording::clearing(jobject reference) {
  scribe_.write(Action::Kind::clear, scribe_.identify(reference).serial);
}

}  // namespace tessera::traces
