#include <algorithm>
#include <atomic>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <tessera/runtime/collectors/toolkit/worker_pool.hpp>

namespace tessera {
namespace {

constexpr auto kParallelism = tbb::global_control::max_allowed_parallelism;

}  // namespace

struct WorkerPool::Threads {
  tbb::task_arena arena;
};

WorkerPool::WorkerPool(unsigned size) : threads_{std::make_unique<Threads>()} {
  const auto allowed = std::min<std::size_t>(size, tbb::global_control::active_value(kParallelism));
  threads_->arena.initialize(static_cast<int>(allowed));
  run(size, [](unsigned) {});  // starts the threads now rather than in the first pause
}

WorkerPool::~WorkerPool() = default;

void WorkerPool::run(unsigned count, const std::function<void(unsigned)>& work) {
  if (count == 1) return work(0);
  threads_->arena.execute([&] {
    std::atomic<bool> finished = false;
    tbb::task_group group;
    for (unsigned worker = 1; worker < count; ++worker) {
      group.run([&, worker] {
        if (!finished.load(std::memory_order_relaxed)) work(worker);
      });
    }
    work(0);
    finished.store(true, std::memory_order_relaxed);
    group.wait();
  });
}

WorkerLimit::WorkerLimit(unsigned workers)
    : control_{std::make_shared<tbb::global_control>(kParallelism, workers)} {}

}  // namespace tessera
