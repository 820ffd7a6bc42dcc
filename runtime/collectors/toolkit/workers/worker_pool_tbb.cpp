#include <algorithm>
#include <atomic>
#include <latch>
#include <mutex>
#include <vector>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <tessera/runtime/collectors/toolkit/workers/worker_pool.hpp>
#include <tessera/runtime/threads/service_thread.hpp>

namespace tessera::internals {
namespace {

constexpr auto kParallelism = tbb::global_control::max_allowed_parallelism;

/// Throws unless the system allows this many more threads at once.
void try_threads(std::size_t count, const std::string& purpose) {
  std::vector<std::jthread> trials;
  while (trials.size() < count) {
    trials.push_back(start_thread(purpose, [](const std::stop_token& stop) {
      std::latch stopped{1};
      const std::stop_callback on_stop{stop, [&] { stopped.count_down(); }};
      stopped.wait();
    }));
  }
}

}  // namespace

struct WorkerPool::Threads {
  tbb::task_arena arena;
};

// oneTBB starts its threads late and from one another, where a refusal ends the process. So this
// first tries whether the system has them, and then has them all start before anything else can.
WorkerPool::WorkerPool(unsigned size, std::function<void()> on_arrival)
    : on_arrival_{std::move(on_arrival)}, threads_{std::make_unique<Threads>()} {
  const auto allowed = static_cast<unsigned>(
      std::min<std::size_t>(size, tbb::global_control::active_value(kParallelism)));
  threads_->arena.initialize(static_cast<int>(allowed));

  static std::mutex mutex;
  static unsigned started = 1;
  const std::scoped_lock lock{mutex};
  if (allowed <= started) return;
  try_threads(allowed - started, std::to_string(allowed) + " GC workers");
  started = allowed;
  // Another user of oneTBB may be keeping them busy, and then they have started already.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds{200};
  std::atomic<unsigned> arrived = 0;
  run(allowed, [&](unsigned) {
    for (++arrived; arrived < allowed && std::chrono::steady_clock::now() < deadline;)
      std::this_thread::sleep_for(std::chrono::microseconds{100});
  });
}

WorkerPool::~WorkerPool() = default;

void WorkerPool::run(unsigned count, const std::function<void(unsigned)>& work) {
  if (count == 1) return work(0);
  threads_->arena.execute([&] {
    std::atomic<bool> finished = false;
    tbb::task_group group;
    for (unsigned worker = 1; worker < count; ++worker) {
      group.run([&, worker] {
        if (finished.load(std::memory_order_relaxed)) return;
        on_arrival_();
        work(worker);
      });
    }
    work(0);
    finished.store(true, std::memory_order_relaxed);
    group.wait();
  });
}

WorkerLimit::WorkerLimit(unsigned workers)
    : control_{std::make_shared<tbb::global_control>(kParallelism, workers)} {}

}  // namespace tessera::internals
