// Threads and roots. The collector stops threads with signals, wherever they are, but a scanner
// is right only at a poll. So before it does that, every thread is brought to one.
//
// With GC_ENABLE_INCREMENTAL, the collector may write-protect its pages, and a system call that
// wrote to one would fail. None does: ports copy through buffers from malloc.

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <set>

#include <pthread.h>
#include <unistd.h>

#include <tessera/experiments/peers/boehm/outside.hpp>
#include <tessera/experiments/peers/boehm/pause_log.hpp>

bool boehm_wants_stop = false;

struct tessera_scanner {
  tessera_scan scan;
  void* data;
};

struct tessera_global {
  tessera_ref value;
  tessera_scanner* scanner = nullptr;
};

namespace {

/// Each running thread holds it for reading.
pthread_rwlock_t world = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

std::mutex roots_mutex;
std::set<tessera_scanner*> scanners;
GC_push_other_roots_proc push_thread_stacks = nullptr;

void (*on_pause)(const tessera_delay*, void*) = nullptr;
void* on_pause_data = nullptr;
const char* last_message = "out of memory";

// These two are guarded by the collector's lock.
bool is_at_polls = false;
std::chrono::steady_clock::time_point pause_start;

void bring_to_polls() {
  pause_start = std::chrono::steady_clock::now();
  __atomic_store_n(&boehm_wants_stop, true, __ATOMIC_RELAXED);
  pthread_rwlock_wrlock(&world);
  roots_mutex.lock();
  is_at_polls = true;
}

void release_from_polls() {
  const auto start = pause_start;
  const tessera_delay pause{true, (std::chrono::steady_clock::now() - start).count()};
  is_at_polls = false;
  __atomic_store_n(&boehm_wants_stop, false, __ATOMIC_RELAXED);
  roots_mutex.unlock();
  pthread_rwlock_unlock(&world);
  log_pause(start, std::chrono::nanoseconds{pause.duration});
  if (on_pause != nullptr) on_pause(&pause, on_pause_data);
}

void on_event(GC_EventType event) {
  if (event == GC_EVENT_PRE_STOP_WORLD) bring_to_polls();
  if (event == GC_EVENT_POST_START_WORLD) release_from_polls();
}

// Incremental marking may come to the roots after its pause has run out of time.
void push_roots() {
  const bool needs_pause = !is_at_polls;
  if (needs_pause) bring_to_polls();
  for (const tessera_scanner* scanner : scanners) scanner->scan(nullptr, scanner->data);
  if (needs_pause) release_from_polls();
  push_thread_stacks();
}

/// The collector reads its other settings from the environment by itself.
void configure(const char* variable, void (*set)(int)) {
  const char* const text = secure_getenv(variable);
  const int value = text != nullptr ? std::atoi(text) : 0;
  if (value > 0) set(value);
}

/// The collector does not follow the links of atomic objects, and would free all but the first.
void mark_atomic_free_lists(tessera_visitor* /*visitor*/, void* thread) {
  for (void* object : static_cast<tessera_thread*>(thread)->atomic_free_lists) {
    for (; object != nullptr; object = GC_NEXT(object)) GC_set_mark_bit(object);
  }
}

}  // namespace

tessera_status tessera_last_status() { return TESSERA_OUT_OF_MEMORY; }
const char* tessera_last_message() { return last_message; }

tessera_status tessera_heap_create(const char* /*flags*/, tessera_heap** heap) {
  GC_set_all_interior_pointers(0);  // or each object would be padded by a byte, to the next granule
  GC_INIT();
  if (secure_getenv("GC_ENABLE_INCREMENTAL") != nullptr && GC_is_incremental_mode() == 0) {
    last_message = "Boehm's collector has no incremental mode here";
    return TESSERA_BAD_CONFIGURATION;
  }
  static const std::string refusal = open_pause_log();
  if (!refusal.empty()) {
    last_message = refusal.c_str();
    return TESSERA_BAD_CONFIGURATION;
  }
  configure("BOEHM_RATE", GC_set_rate);
  configure("BOEHM_ATTEMPTS", GC_set_max_prior_attempts);
  GC_allow_register_threads();  // which also starts the parallel markers
  GC_set_warn_proc(GC_ignore_warn_proc);
  for (std::size_t low_bits = 2; low_bits < BOEHM_GRANULE; low_bits += 2)
    GC_register_displacement(low_bits);
  push_thread_stacks = GC_get_push_other_roots();
  GC_set_push_other_roots(push_roots);
  GC_set_on_collection_event(on_event);
  *heap = nullptr;
  return TESSERA_OK;
}

tessera_status tessera_add_listener(tessera_heap* /*heap*/,
                                    void (*on_delay)(const tessera_delay*, void*), void* data,
                                    tessera_listener** /*listener*/) {
  on_pause = on_delay;
  on_pause_data = data;
  return TESSERA_OK;
}

tessera_status tessera_attach(tessera_heap* /*heap*/, const char* /*name*/,
                              tessera_thread** thread) {
  GC_stack_base stack{};
  GC_get_stack_base(&stack);
  GC_register_my_thread(&stack);
  *thread = own_thread =
      static_cast<tessera_thread*>(GC_MALLOC_UNCOLLECTABLE(sizeof(tessera_thread)));
  if (own_thread == nullptr) return TESSERA_OUT_OF_MEMORY;
  own_thread->roots_top = own_thread->roots;
  tessera_leave_blocking(own_thread);
  return tessera_add_scanner(own_thread, "", mark_atomic_free_lists, own_thread,
                             &own_thread->scanner);
}

void tessera_detach(tessera_thread* thread) {
  tessera_remove_scanner(thread->scanner);
  tessera_enter_blocking(thread);
  GC_FREE(thread);
  if (getpid() != gettid()) GC_unregister_my_thread();
}

// What lies above the top of the roots is stale, and the collector would take it for pointers.
void tessera_enter_blocking(tessera_thread* /*thread*/) {
  for (tessera_ref* stale = own_thread->roots_top; *stale != TESSERA_NULL;) *stale++ = TESSERA_NULL;
  pthread_rwlock_unlock(&world);
}

void tessera_leave_blocking(tessera_thread* /*thread*/) {
  const int error = errno;
  pthread_rwlock_rdlock(&world);
  errno = error;
}

tessera_status tessera_collect(tessera_thread* /*thread*/, tessera_collection /*collection*/) {
  const Outside outside;
  GC_gcollect();
  return TESSERA_OK;
}

tessera_status tessera_wait_for_finalizers(tessera_thread* /*thread*/, int64_t /*timeout*/) {
  const Outside outside;
  GC_invoke_finalizers();
  return TESSERA_OK;
}

tessera_status tessera_add_scanner(tessera_thread* /*thread*/, const char* /*name*/,
                                   tessera_scan scan, void* data, tessera_scanner** scanner) {
  const std::scoped_lock lock{roots_mutex};
  scanners.insert(*scanner = new tessera_scanner{scan, data});
  return TESSERA_OK;
}

void tessera_remove_scanner(tessera_scanner* scanner) {
  const std::scoped_lock lock{roots_mutex};
  scanners.erase(scanner);
  delete scanner;
}

// GC_push_all only notes the range. Incremental marking could read it once it has been freed.
void tessera_visit(tessera_visitor* /*visitor*/, tessera_ref* slots, size_t count) {
  (GC_is_incremental_mode() != 0 ? GC_push_all_eager : GC_push_all)(slots, slots + count);
}

// That collector keeps no account of the roots between collections.
void tessera_visit_stack(tessera_visitor* visitor, tessera_ref* slots, size_t count,
                         size_t /*unchanged*/) {
  tessera_visit(visitor, slots, count);
}

tessera_status tessera_global_create(tessera_thread* thread, tessera_ref value,
                                     tessera_global** global) {
  *global = new tessera_global{value};
  const auto scan = [](tessera_visitor* visitor, void* data) {
    tessera_visit(visitor, &static_cast<tessera_global*>(data)->value, 1);
  };
  return tessera_add_scanner(thread, "", scan, *global, &(*global)->scanner);
}

void tessera_global_destroy(tessera_global* global) {
  tessera_remove_scanner(global->scanner);
  delete global;
}

tessera_ref tessera_global_get(const tessera_global* global) { return global->value; }
