#include <chrono>
#include <thread>

#include <tessera/experiments/traces/agent/jvm.hpp>
#include <tessera/experiments/traces/agent/reference_handler.hpp>

namespace tessera::traces {
namespace {

using namespace std::chrono_literals;

// A cleaner that fails makes the handler itself call `exit`. Java's `waitForReferenceProcessing`
// would then never return, so we poll, and give up.
constexpr auto kLongestWait = 10s;

bool handler_is_busy() {
  constexpr const char* kFailure = "this JVM does not show whether references are pending";
  const LocalFrame frame;
  jclass type = checked(jni->FindClass("java/lang/ref/Reference"), kFailure);
  jfieldID lock_field =
      checked(jni->GetStaticFieldID(type, "processPendingLock", "Ljava/lang/Object;"), kFailure);
  jfieldID is_active = checked(jni->GetStaticFieldID(type, "processPendingActive", "Z"), kFailure);
  jmethodID has_list =
      checked(jni->GetStaticMethodID(type, "hasReferencePendingList", "()Z"), kFailure);

  // Under this lock the handler takes the list and becomes active in one step.
  jobject lock = jni->GetStaticObjectField(type, lock_field);
  checked(jni->MonitorEnter(lock), kFailure);
  const bool is_busy = jni->GetStaticBooleanField(type, is_active) == JNI_TRUE ||
                       jni->CallStaticBooleanMethod(type, has_list) == JNI_TRUE;
  jni->MonitorExit(lock);
  return checked(is_busy, kFailure);
}

}  // namespace

void await_reference_handler() {
  const auto deadline = std::chrono::steady_clock::now() + kLongestWait;
  while (handler_is_busy() && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(1ms);
}

}  // namespace tessera::traces
