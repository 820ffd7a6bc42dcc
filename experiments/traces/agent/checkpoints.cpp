#include <tessera/experiments/traces/agent/census.hpp>
#include <tessera/experiments/traces/agent/checkpoints.hpp>

namespace tessera::traces {
namespace {

constexpr std::uint64_t kLeastSpacing = std::uint64_t{16} << 20;

}  // namespace

Checkpoints::Checkpoints(ClassTable& classes, Scribe& scribe) : classes_{classes}, scribe_{scribe} {
  constexpr const char* kFailure =
      "this JVM does not count its allocations; it must be 17.0.9 or later, with jdk.management";
  jclass factory = checked(jni->FindClass("java/lang/management/ManagementFactory"), kFailure);
  jmethodID get_bean =
      jni->GetStaticMethodID(factory, "getThreadMXBean", "()Ljava/lang/management/ThreadMXBean;");
  threads_bean_ =
      jni->NewGlobalRef(checked(jni->CallStaticObjectMethod(factory, get_bean), kFailure));
  allocated_bytes_ = checked(
      jni->GetMethodID(jni->GetObjectClass(threads_bean_), "getTotalThreadAllocatedBytes", "()J"),
      kFailure);
}

std::uint64_t Checkpoints::jvm_allocated_bytes() {
  return static_cast<std::uint64_t>(
      checked(jni->CallLongMethod(threads_bean_, allocated_bytes_), "the JVM's stack is full"));
}

void Checkpoints::take() {
  const LocalFrame frame;
  check(jvmti->ForceGarbageCollection());
  scribe_.find_cleared_soft_references();
  meet_classes();
  Census census = Census::take(classes_, count_ % Tag::kCensuses + 1);
  for (Census::Roots* roots : {&census.on_stack, &census.in_jvm}) {
    for (jobject stranger : roots->strangers)
      roots->serials.push_back(scribe_.identify(stranger).serial);
  }
  for (jobject array : census.hidden_arrays)
    hidden_arrays_.push_back({jni->NewWeakGlobalRef(array), scribe_.identify(array).serial});
  std::erase_if(hidden_arrays_,
                [&](const HiddenArray& array) { return !list(array, census.in_jvm.serials); });

  // Objects of a class that the journal has never named are counted under the JVM's own type.
  for (std::size_t index = 0; index < census.objects_by_class.size(); ++index) {
    const std::uint64_t objects = census.objects_by_class[index];
    if (objects == 0) continue;
    JavaClass& type = classes_[index];
    scribe_.write(Action::Kind::count, 0, 0,
                  {type.is_described ? scribe_.type_number(type) : kJvmTableType, objects});
  }
  const std::uint64_t allocated = jvm_allocated_bytes();
  seen_at_last_ = scribe_.seen_bytes();
  if (count_++ == 0) {
    allocated_at_first_ = allocated;
    seen_at_first_ = seen_at_last_;
  }
  scribe_.write(Action::Kind::checkpoint, 0, 0,
                {seen_at_last_ - seen_at_first_, allocated - allocated_at_first_, census.bytes});
  for (const std::uint64_t root : census.on_stack.serials)
    scribe_.write(Action::Kind::on_stack, root);
  for (const std::uint64_t root : census.in_jvm.serials) scribe_.write(Action::Kind::in_jvm, root);
  scribe_.flush();
  spacing_ = std::max(kLeastSpacing, 3 * census.bytes);
}

void Checkpoints::take_on_request() {
  if (scribe_.seen_bytes() < next_request_) return;
  scribe_.write(Action::Kind::collect, 0);
  take();
  next_request_ = seen_at_last_ + spacing_ / 16;
}

/// Adds the array and its elements, or returns false if it has died. One that has a new serial
/// number was the program's after all, and had been allocated just before its hook.
bool Checkpoints::list(const HiddenArray& array, std::vector<std::uint64_t>& serials) {
  const LocalFrame frame;
  auto* const alive = static_cast<jobjectArray>(jni->NewLocalRef(array.handle));
  if (alive == nullptr || Tag::of(alive).serial != array.serial) {
    jni->DeleteWeakGlobalRef(array.handle);
    return false;
  }
  serials.push_back(array.serial);
  for (jsize i = jni->GetArrayLength(alive); i-- != 0;) {
    if (jobject element = jni->GetObjectArrayElement(alive, i))
      serials.push_back(scribe_.identify(element).serial);
  }
  return true;
}

void Checkpoints::meet_classes() {
  const LocalFrame frame;  // or the walk would find each class on this thread's stack
  jint count = 0;
  jclass* loaded = nullptr;
  check(jvmti->GetLoadedClasses(&count, &loaded));
  for (jclass type : traces::take(loaded, count)) {
    scribe_.identify(type);
    jint status = 0;
    check(jvmti->GetClassStatus(type, &status));
    if ((status & (JVMTI_CLASS_STATUS_PREPARED | JVMTI_CLASS_STATUS_ARRAY)) != 0)
      scribe_.statics_of(type);
  }
}

}  // namespace tessera::traces
