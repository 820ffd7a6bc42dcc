// The pool of the ThreadSanitizer build. That tool cannot see the synchronisation inside a packaged
// oneTBB, and reports races that are not there.

#include <thread>
#include <vector>

#include <tessera/runtime/collectors/toolkit/workers/worker_pool.hpp>
#include <tessera/runtime/threads/service_thread.hpp>

namespace tessera::internals {

struct WorkerPool::Threads {};

WorkerPool::WorkerPool(unsigned /*size*/, std::function<void()> on_arrival)
    : on_arrival_{std::move(on_arrival)}, threads_{std::make_unique<Threads>()} {}

WorkerPool::~WorkerPool() = default;

void WorkerPool::run(unsigned count, const std::function<void(unsigned)>& work) {
  std::vector<std::jthread> running;
  for (unsigned worker = 1; worker < count; ++worker)
    running.push_back(start_thread("a GC worker", [&, worker] {
      on_arrival_();
      work(worker);
    }));
  work(0);
}

WorkerLimit::WorkerLimit(unsigned /*workers*/) {}

}  // namespace tessera::internals
