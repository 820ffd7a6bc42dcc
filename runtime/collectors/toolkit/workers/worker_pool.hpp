#pragma once

#include <functional>
#include <memory>

#include <tessera/regions/non_copyable.hpp>

namespace tessera::internals {

/// Threads for a collector's parallel phases. It never promises concurrency: a worker may come
/// late or not at all, so any one of them must be able to finish the phase alone.
class WorkerPool : detail::NonCopyable {
 public:
  /// Each of its threads calls `on_arrival` before each piece of work.
  explicit WorkerPool(unsigned size, std::function<void()> on_arrival = [] {});
  ~WorkerPool();

  /// Runs `work(0)` on this thread and `work(1)` to `work(count - 1)` on the workers that come
  /// before that returns. It waits for all that started. Several threads may call it at once.
  void run(unsigned count, const std::function<void(unsigned)>& work);

 private:
  struct Threads;
  std::function<void()> on_arrival_;
  std::unique_ptr<Threads> threads_;
};

/// oneTBB gives a process one thread per core. While this lives, it gives `workers`. That binds
/// every user of oneTBB in the process, so the library never does it by itself.
class WorkerLimit {
 public:
  explicit WorkerLimit(unsigned workers);

 private:
  std::shared_ptr<void> control_;
};

}  // namespace tessera::internals
