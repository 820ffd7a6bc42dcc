// The library that `tessera record` loads into a JVM. It has every class rewritten to call
// TesseraHooks, and passes those calls to the Recording under one lock, which puts the actions of
// all threads in one order.

#include <algorithm>
#include <atomic>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <tessera/experiments/traces/agent/folder.hpp>
#include <tessera/experiments/traces/agent/recording.hpp>
#include <tessera/experiments/traces/agent/reference_handler.hpp>

namespace tessera::traces {
namespace {

/// It is never destroyed, because daemon threads run on while the process exits.
struct Agent {
  std::filesystem::path folder;
  Rewriter rewriter;
  std::mutex mutex{};
  std::optional<Recording> recording{};
  std::atomic<bool> is_recording = false;
  std::atomic<bool> has_failed = false;
  std::atomic<bool> has_program = false;
};
Agent* agent = nullptr;

/// A failure ends the recording, and leaves the program to run on.
void guarded(JNIEnv* environment, const auto& work) noexcept try {
  jni = environment;
  work();
} catch (const std::exception& error) {
  agent->is_recording = false;
  if (agent->has_failed.exchange(true)) return;
  std::fprintf(stderr, "tessera: the recording has stopped: %s\n", error.what());
  std::ofstream{agent->folder / agent_folder::kFailed}.close();
}

// The agent calls a little Java code of its own, whose hooks must not ask for the lock again.
thread_local bool has_lock = false;

void with_recording(JNIEnv* environment, const auto& work) {
  if (has_lock) return;
  const std::scoped_lock lock{agent->mutex};
  if (!agent->is_recording) return;
  has_lock = true;
  guarded(environment, [&] {
    agent->recording->enter_thread();
    work(*agent->recording);
  });
  has_lock = false;
}

template <auto Member, class... Arguments>
void JNICALL hook(JNIEnv* environment, jclass /*hooks*/, Arguments... arguments) {
  with_recording(environment, [&](Recording& recording) { (recording.*Member)(arguments...); });
}

// By the time of `on_death`, ZGC and Shenandoah have stopped, and a checkpoint would wait for ever.
void JNICALL ending(JNIEnv* environment, jclass /*hooks*/) {
  if (agent->is_recording) guarded(environment, await_reference_handler);
  with_recording(environment, [](Recording& recording) {
    agent->is_recording = false;
    recording.checkpoint();
    recording.end();
  });
}

jbyteArray JNICALL rewritten(JNIEnv* environment, jclass /*hooks*/, jbyteArray code, jint offset,
                             jint length) {
  std::string bytes(static_cast<std::size_t>(length), '\0');
  environment->GetByteArrayRegion(code, offset, length, reinterpret_cast<jbyte*>(bytes.data()));
  guarded(environment, [&] {
    if (std::string changed = agent->rewriter.rewrite(bytes); !changed.empty()) bytes = changed;
  });
  const auto size = static_cast<jsize>(bytes.size());
  jbyteArray result = environment->NewByteArray(size);
  if (result != nullptr)
    environment->SetByteArrayRegion(result, 0, size, reinterpret_cast<jbyte*>(bytes.data()));
  return result;
}

template <auto Member>
JNINativeMethod native(const char* name, const char* signature) {
  const auto address = []<class... Arguments>(void (Recording::*)(Arguments...)) {
    return reinterpret_cast<void*>(&hook<Member, Arguments...>);
  };
  return {const_cast<char*>(name), const_cast<char*>(signature), address(Member)};
}

jclass define_hooks() {
  std::ifstream file{agent->folder / agent_folder::kHooks, std::ios::binary};
  const std::vector<jbyte> code{std::istreambuf_iterator<char>{file}, {}};
  return checked(jni->DefineClass("java/lang/TesseraHooks", nullptr, code.data(),
                                  static_cast<jsize>(code.size())),
                 "the JVM refuses the hooks; it must be version 17 or later");
}

void register_hooks(JNIEnv& environment, jclass hooks) {
#define OBJECT "Ljava/lang/Object;"
  const std::array methods{
      native<&Recording::made>("made", "(" OBJECT ")V"),
      native<&Recording::met>("met", "(" OBJECT ")V"),
      native<&Recording::changed>("changed", "(" OBJECT ")V"),
      native<&Recording::cloned>("cloned", "(" OBJECT OBJECT ")V"),
      native<&Recording::storing_field>("storingField", "(" OBJECT OBJECT "I)V"),
      native<&Recording::storing_static>("storingStatic", "(" OBJECT "Ljava/lang/Class;I)V"),
      native<&Recording::storing_element>("storingElement", "(" OBJECT "I" OBJECT ")V"),
      native<&Recording::copied_elements>("copiedElements", "(" OBJECT "I" OBJECT "II)V"),
      native<&Recording::stored_element>("storedElement", "(" OBJECT "I)V"),
      native<&Recording::stored_field>("storedField", "(" OBJECT "J)V"),
      native<&Recording::getting_target>("gettingTarget", "(" OBJECT ")V"),
      native<&Recording::clearing>("clearing", "(" OBJECT ")V"),
      native<&Recording::collecting>("collecting", "()V"),
      JNINativeMethod{const_cast<char*>("ending"), const_cast<char*>("()V"),
                      reinterpret_cast<void*>(&ending)},
      JNINativeMethod{const_cast<char*>("rewritten"), const_cast<char*>("([BII)[B"),
                      reinterpret_cast<void*>(&rewritten)}};
#undef OBJECT
  environment.RegisterNatives(hooks, methods.data(), methods.size());
}

void rewrite_loaded_classes(jclass hooks) {
  const LocalFrame frame;
  jint count = 0;
  jclass* loaded = nullptr;
  check(jvmti->GetLoadedClasses(&count, &loaded));
  std::vector<jclass> classes = take(loaded, count);
  std::erase_if(classes, [&](jclass type) {
    jboolean is_modifiable = JNI_FALSE;
    check(jvmti->IsModifiableClass(type, &is_modifiable));
    return is_modifiable == JNI_FALSE || jni->IsSameObject(type, hooks) == JNI_TRUE;
  });
  check(jvmti->RetransformClasses(static_cast<jint>(classes.size()), classes.data()));
}

void enable(jvmtiEvent event) {
  check(jvmti->SetEventNotificationMode(JVMTI_ENABLE, event, nullptr));
}

void JNICALL on_start(jvmtiEnv* /*jvmti*/, JNIEnv* environment, jthread /*thread*/) {
  guarded(environment, [] {
    jclass hooks = define_hooks();
    agent->recording.emplace(agent->rewriter, hooks, agent->folder / agent_folder::kJournal);
    enable(JVMTI_EVENT_CLASS_FILE_LOAD_HOOK);
    rewrite_loaded_classes(hooks);
    agent->is_recording = !agent->has_failed;
  });
  with_recording(environment, [](Recording& recording) { recording.checkpoint(); });
}

void JNICALL on_class_file(jvmtiEnv* /*jvmti*/, JNIEnv* environment, jclass /*redefined*/,
                           jobject loader, const char* /*name*/, jobject /*domain*/, jint size,
                           const unsigned char* code, jint* new_size, unsigned char** new_code) {
  if (loader != nullptr && !agent->has_program.exchange(true))
    std::ofstream{agent->folder / agent_folder::kHasProgram}.close();
  if (agent->has_failed) return;
  guarded(environment, [&] {
    const std::string rewritten = agent->rewriter.rewrite(
        {reinterpret_cast<const char*>(code), static_cast<std::size_t>(size)});
    if (rewritten.empty()) return;
    check(jvmti->Allocate(std::ssize(rewritten), new_code));
    std::ranges::copy(rewritten, *new_code);
    *new_size = static_cast<jint>(rewritten.size());
  });
}

void JNICALL on_thread_end(jvmtiEnv* /*jvmti*/, JNIEnv* /*jni*/, jthread /*thread*/) {
  const std::scoped_lock lock{agent->mutex};
  if (agent->is_recording) agent->recording->end_thread();
}

void JNICALL on_death(jvmtiEnv* /*jvmti*/, JNIEnv* environment) {
  with_recording(environment, [](Recording& recording) {
    agent->is_recording = false;
    recording.end();
  });
}

std::string property(const char* name) {
  char* value = nullptr;
  return jvmti->GetSystemProperty(name, &value) == JVMTI_ERROR_NONE ? take(value) : "";
}

bool claim(const std::filesystem::path& folder) {
  if (exists(folder / agent_folder::kUnderScript) && property("sun.java.command").empty())
    return false;
  const int file =
      open((folder / agent_folder::kClaim).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (file < 0) std::ofstream{folder / agent_folder::kOtherJvms}.close();
  return file >= 0 && flock(file, LOCK_EX) == 0 && dprintf(file, "%d\n", getpid()) > 0;
}

void load(JavaVM& vm, const std::filesystem::path& folder) {
  if (vm.GetEnv(reinterpret_cast<void**>(&jvmti), JVMTI_VERSION_11) != JNI_OK)
    throw std::runtime_error{"the JVM must be version 17 or later"};
  if (!claim(folder)) return;
  jvmtiCapabilities capabilities{};
  capabilities.can_tag_objects = 1;
  capabilities.can_get_bytecodes = 1;
  capabilities.can_retransform_classes = 1;
  capabilities.can_generate_all_class_hook_events = 1;
  check(jvmti->AddCapabilities(&capabilities));

  agent =
      new Agent{folder, {property("java.home") + "/bin/java", folder / agent_folder::kRewriter}};
  const jvmtiEventCallbacks callbacks{.VMInit = on_start,
                                      .VMDeath = on_death,
                                      .ThreadEnd = on_thread_end,
                                      .ClassFileLoadHook = on_class_file};
  check(jvmti->SetEventCallbacks(&callbacks, sizeof callbacks));
  for (const jvmtiEvent event : {JVMTI_EVENT_VM_INIT, JVMTI_EVENT_VM_DEATH, JVMTI_EVENT_THREAD_END})
    enable(event);
}

}  // namespace
}  // namespace tessera::traces

// NOLINTBEGIN(readability-identifier-naming,readability-non-const-parameter): the JVM's signatures

// The JVM would look a hook up by running Java code, which has hooks. So all are registered first,
// and from a method of their own class, as the JVM otherwise prints a warning.
extern "C" JNIEXPORT void JNICALL Java_java_lang_TesseraHooks_registerNatives(JNIEnv* environment,
                                                                              jclass hooks) {
  tessera::traces::register_hooks(*environment, hooks);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* vm, char* options, void* /*reserved*/) try {
  tessera::traces::load(*vm, options);
  return JNI_OK;
} catch (const std::exception& error) {
  std::fprintf(stderr, "tessera: cannot record: %s\n", error.what());
  return JNI_ERR;
}

// NOLINTEND(readability-identifier-naming,readability-non-const-parameter)
