#pragma once

#include <condition_variable>

#include <tessera/regions/internal_names.hpp>
#include <tessera/runtime/heap.hpp>

namespace tessera::traces {

/// How far the threads of one copy of a trace have come, and their waits for each other.
class Progress {
 public:
  explicit Progress(std::size_t threads) : threads_(threads) {}

  // The store and the load are sequentially consistent, as are the opposite two in `sleep`. So
  // either the sleeper sees the new count, or this thread sees that it is wanted.
  void publish(std::size_t thread) {
    Entry& own = threads_[thread];
    const std::uint64_t count = own.count.load(std::memory_order_relaxed) + 1;
    own.count.store(count);
    if (count >= own.wanted.load()) wake(own);
  }

  bool has_reached(std::size_t thread, std::uint64_t count) const {
    return threads_[thread].count.load(std::memory_order_acquire) >= count;
  }

  /// Returns false if the run was interrupted. Throws Malformed for a wait that could never end.
  bool await(Mutator& m, std::size_t thread, std::size_t other, std::uint64_t count);

  /// Waits until all threads have come to the end of their code. The last to come decides for all
  /// whether they start again, by calling `restart`.
  bool await_restart(Mutator& m, std::size_t thread, const std::function<bool()>& restart);

  void interrupt();

 private:
  static constexpr std::uint64_t kNever = ~std::uint64_t{0};

  struct Wait {
    std::size_t thread = 0;
    std::uint64_t count = 0;
  };

  struct alignas(kCacheLine) Entry {
    std::atomic<std::uint64_t> count = 0;
    std::atomic<std::uint64_t> wanted = kNever;  // the least count that a sleeper waits for

    // The mutex guards the rest.
    std::condition_variable advanced;
    Wait own_wait;
    bool is_at_end = false;
  };

  void wake(Entry& entry);
  bool sleep(std::size_t thread, Wait wait);
  bool is_hopeless(std::size_t thread) const;

  std::vector<Entry> threads_;
  std::mutex mutex_;
  std::condition_variable pass_ended_;
  std::size_t at_end_ = 0;
  std::uint64_t passes_ = 0;
  bool is_over_ = false;
};

}  // namespace tessera::traces
