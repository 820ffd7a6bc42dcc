#include <cerrno>

#include <tessera/runtime/c/boundary.hpp>

using namespace tessera::internals;
using namespace tessera::internals::c;

namespace {

static_assert(Collection{TESSERA_COLLECT_FULL} == Collection::full);

struct OwnMutator {
  Mutator own;
};

/// A thread that C attached. The first base is made before the second, which uses it.
struct AttachedThread : OwnMutator, CThread {
  AttachedThread(Heap& heap, const char* name)
      : OwnMutator{Mutator{heap, name != nullptr ? name : ""}}, CThread{own} {}
};

}  // namespace

tessera_status tessera_heap_create(const char* flags, tessera_heap** heap) {
  *heap = nullptr;
  return status_of([&] {
    HeapOptions options;
    if (flags != nullptr) apply_flags(options, flags);
    *heap = reinterpret_cast<tessera_heap*>(new Heap{options});
  });
}

void tessera_heap_destroy(tessera_heap* heap) {
  if (heap != nullptr && heap_of(heap).close()) delete &heap_of(heap);
}

tessera_status tessera_attach(tessera_heap* heap, const char* name, tessera_thread** thread) {
  *thread = nullptr;
  if (running_mutator() != nullptr)
    return note_failure(TESSERA_WRONG_STATE,
                        "this thread is attached already, and is not blocking");
  return status_of([&] { *thread = new AttachedThread{heap_of(heap), name}; });
}

void tessera_detach(tessera_thread* thread) {
  if (thread == nullptr) return;
  if (running_mutator() == nullptr) fail("a thread was detached by another, or while blocking");
  delete static_cast<AttachedThread*>(thread);
}

tessera_heap* tessera_heap_of(const tessera_thread* thread) {
  return reinterpret_cast<tessera_heap*>(&static_cast<const CThread*>(thread)->heap());
}

void tessera_private_poll(tessera_thread* thread) {
  if (status_of([&] { mutator_of(thread).poll(); }) != TESSERA_OK) fail(tessera_last_message());
}

void tessera_enter_blocking(tessera_thread* thread) {
  const int error = errno;
  CThread::behind(thread).enter_blocking();
  errno = error;
}

void tessera_leave_blocking(tessera_thread* thread) {
  const int error = errno;
  CThread::behind(thread).leave_blocking();
  errno = error;
}

tessera_status tessera_collect(tessera_thread* thread, tessera_collection collection) {
  return status_of([&] {
    require(collection <= TESSERA_COLLECT_FULL, "there is no such collection");
    mutator_of(thread).collect(static_cast<Collection>(collection));
  });
}

tessera_status tessera_add_external_memory(tessera_thread* thread, size_t bytes) {
  return status_of([&] { add_external_memory(mutator_of(thread), bytes); });
}

tessera_status tessera_remove_external_memory(tessera_heap* heap, size_t bytes) {
  return status_of([&] { remove_external_memory(heap_of(heap), bytes); });
}

tessera_status tessera_set_worker_limit(unsigned workers) {
  return status_of([&] {
    static std::mutex mutex;
    static auto& limit = *new std::optional<WorkerLimit>;  // never destroyed: heaps may outlast it
    const std::scoped_lock lock{mutex};
    limit.reset();
    if (workers != 0) limit.emplace(workers);
  });
}
