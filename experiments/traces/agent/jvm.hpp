#pragma once

// JNI and JVMTI, with exceptions for their errors and owners for their memory.

#include <bit>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include <jvmti.h>

namespace tessera::traces {

/// These are the agent's environment, and that of the thread which is in one of its hooks.
inline jvmtiEnv* jvmti = nullptr;
inline thread_local JNIEnv* jni = nullptr;

inline void check(jvmtiError error) {
  if (error != JVMTI_ERROR_NONE)
    throw std::runtime_error{"the JVM gave JVMTI error " + std::to_string(error)};
}

/// Returns the result of a JNI call, unless the call threw. The program must not see that
/// exception.
template <class T>
T checked(T result, const char* failure) {
  if (jni->ExceptionCheck() == JNI_FALSE) return result;
  jni->ExceptionClear();
  throw std::runtime_error{failure};
}

/// These two take over what JVMTI has allocated.
template <class T>
std::vector<T> take(T* items, jint count) {
  std::vector<T> copy(items, items + count);
  jvmti->Deallocate(reinterpret_cast<unsigned char*>(items));
  return copy;
}

inline std::string take(char* text) {
  std::string copy = text;
  jvmti->Deallocate(reinterpret_cast<unsigned char*>(text));
  return copy;
}

/// Frees the local references that are made during its life.
class LocalFrame {
 public:
  LocalFrame() { checked(jni->PushLocalFrame(16), "the JVM has no room for local references"); }
  ~LocalFrame() { jni->PopLocalFrame(nullptr); }
  LocalFrame(const LocalFrame&) = delete;
  LocalFrame& operator=(const LocalFrame&) = delete;
};

/// What the JVM keeps for us with each object, wherever its collector moves it.
struct Tag {
  static constexpr unsigned kSerialBits = 39;
  static constexpr unsigned kClassBits = 20;
  static constexpr unsigned kCensuses = 7;

  std::uint64_t serial : kSerialBits = 0;  // zero until the object is in the journal

  /// An index into the ClassTable: that of the object's class, or of the class that it stands for.
  std::uint64_t class_index : kClassBits = 0;
  std::uint64_t is_class : 1 = 0;

  /// The last census that counted it, from 1 to kCensuses, and whether that found it held.
  std::uint64_t census : 3 = 0;
  std::uint64_t is_in_jvm : 1 = 0;

  static Tag of(jobject object) {
    jlong bits = 0;
    check(jvmti->GetTag(object, &bits));
    return std::bit_cast<Tag>(bits);
  }

  void put_on(jobject object) const { check(jvmti->SetTag(object, std::bit_cast<jlong>(*this))); }
};

}  // namespace tessera::traces
