#pragma once

// Work stealing for graph traversals. Each worker has a deque: a private stack, which costs no
// atomic operation, and a steal queue of packets that others may take. A worker shares the older
// half of its stack when its steal queue is empty, and the newer half when its stack is deep. The
// latter makes it clear up the side branches of a long chain before it goes further, which keeps
// the steal queue short.
//
// Termination needs no protocol. Nothing is lost if a worker leaves too early, because none leaves
// its own steal queue full unless it is told to stop. So the count of busy workers only decides how
// long the idle ones keep looking.

#include <algorithm>
#include <array>
#include <deque>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

#include <tessera/regions/object/address.hpp>
#include <tessera/runtime/events/records.hpp>
#include <tessera/runtime/threads/backoff.hpp>

namespace tessera::internals {

/// Two words that mean what the traversal says they do.
struct Task {
  Word subject;
  Word detail;
};

/// Runs tasks, and may push more onto its deque as it does. If kLookAhead is not zero,
/// `prefetch(task)` says whether the task's memory is on its way, and the task then waits behind
/// that many others. If it has `has_run_long()`, that brings on the next test of whether to stop.
template <class T>
concept TaskProcessor = requires(T& processor, Task task) {
  T::kLookAhead;
  processor.process(task);
};

inline constexpr auto kNeverStop = [] { return false; };

class WorkPool {
 public:
  /// What a deque has done.
  struct Tally {
    std::size_t tasks = 0;
    std::uint32_t longest_chain = 0;  // of tasks that each led to the next
    std::size_t steals = 0;
    std::size_t queue_bytes = 0;  // on its steal queue, at most
    Duration idle{};
    Duration seeding{};
    Duration longest_seed{};
  };

  class alignas(kCacheLine) Deque : detail::NonCopyable {
   public:
    Deque() = default;

    void push(Task task) { put({Entry::join(task), chain_ + 1}); }

    /// Leaves every private task where others can take it.
    void share_all() { share(0, depth()); }

    Tally take_tally() { return std::exchange(tally_, {}); }

   private:
    friend class WorkPool;

    /// The task is one integer, since a load cannot take its bytes from two stores under way.
    struct [[gnu::packed, gnu::aligned(sizeof(Word))]] Entry {
      __extension__ using Bits = std::conditional_t < kReferenceBits == 32, std::uint64_t,
                          unsigned __int128 > ;

      static Bits join(Task task) { return task.subject | Bits{task.detail} << kReferenceBits; }
      Task task() const {
        return {static_cast<Word>(bits), static_cast<Word>(bits >> kReferenceBits)};
      }

      Bits bits;
      std::uint32_t chain;  // its depth in a chain of tasks
    };

    void put(Entry entry) {
      if (top_ == stack_.data() + stack_.size()) [[unlikely]]
        share(0, depth() / 2);
      *top_++ = entry;
    }

    std::size_t depth() const { return static_cast<std::size_t>(top_ - stack_.data()); }
    bool has_packets() const { return packets_.load(std::memory_order_relaxed) != 0; }
    void share(std::size_t first, std::size_t last);
    bool take_packet_from(Deque& other);

    std::array<Entry, 2048> stack_;
    Entry* top_ = stack_.data();
    std::uint32_t chain_ = 0;  // of the task that is running
    Tally tally_;
    std::size_t next_victim_ = 0;

    alignas(kCacheLine) std::mutex mutex_;
    std::deque<std::vector<Entry>> steal_queue_;
    std::atomic<std::size_t> packets_ = 0;
  };

  /// Counts a worker as busy for a scope.
  class BusyScope : detail::NonCopyable {
   public:
    explicit BusyScope(WorkPool& pool) : pool_{pool} { pool_.busy_.fetch_add(1); }
    ~BusyScope() { pool_.busy_.fetch_sub(1); }

   private:
    WorkPool& pool_;
  };

  using Stop = std::function<bool()>;
  enum class WhenIdle : std::uint8_t { wait_for_others, leave };

  explicit WorkPool(std::size_t deques) : deques_(deques) {}

  Deque& deque(std::size_t index) { return deques_[index]; }

  /// Runs the deque's own tasks and those that they lead to. If `stop` says so first, it shares
  /// the rest and returns false.
  template <TaskProcessor Processor, class StopTest>
  bool drain(Deque& deque, Processor& processor, StopTest&& stop);

  /// Drains and steals, inside a BusyScope, until no work is to be had. False if it was stopped.
  template <TaskProcessor Processor, class StopTest>
  bool finish(Deque& deque, Processor& processor, StopTest&& stop,
              WhenIdle when_idle = WhenIdle::wait_for_others) {
    do {
      if (!drain(deque, processor, stop)) return false;
    } while (steal(deque) || (when_idle == WhenIdle::wait_for_others && await_work(deque, stop)));
    return !stop();
  }

  /// A worker's whole share of a phase in a pause. `seed(processor)` gives it some tasks, and is
  /// false when it has no more. If `stop` ends the phase, the pool must be cleared.
  template <TaskProcessor Processor, class Seed, class StopTest = decltype(kNeverStop)>
  void work_from_seeds(Deque& deque, Processor& processor, Seed& seed, StopTest stop = kNeverStop) {
    const BusyScope busy{*this};
    const auto take_seed = [&] {
      const auto start = Clock::now();
      if (stop() || !seed(processor)) return false;
      const Duration elapsed = Clock::now() - start;
      deque.tally_.seeding += elapsed;
      deque.tally_.longest_seed = std::max(deque.tally_.longest_seed, elapsed);
      return true;
    };
    do {
      while (take_seed()) drain(deque, processor, stop);
      finish(deque, processor, stop);
    } while (take_seed());
  }

  bool has_packets() const;

  /// No worker may be running.
  void clear();

 private:
  bool steal(Deque& thief);

  template <class StopTest>
  bool await_work(Deque& deque, StopTest& stop) {
    const auto start = Clock::now();
    busy_.fetch_sub(1);
    bool found = false;
    for (Backoff backoff; !(found = has_packets()) && busy_.load() != 0 && !stop();) backoff.wait();
    busy_.fetch_add(1);
    deque.tally_.idle += Clock::now() - start;
    return found;
  }

  std::vector<Deque> deques_;
  alignas(kCacheLine) std::atomic<unsigned> busy_ = 0;
};

template <TaskProcessor Processor, class StopTest>
[[gnu::flatten, gnu::noinline]] bool WorkPool::drain(Deque& deque, Processor& processor,
                                                     StopTest&& stop) {
  constexpr unsigned kTasksBetweenChecks = 128;
  constexpr unsigned kRing = std::bit_ceil(Processor::kLookAhead + 1);
  std::array<Deque::Entry, kRing> ring;
  unsigned head = 0;
  unsigned tail = 0;
  const auto take = [&](Deque::Entry& entry) {
    while (deque.depth() != 0 || (head == tail && deque.take_packet_from(deque))) {
      entry = *--deque.top_;
      if constexpr (kRing == 1) {
        return true;
      } else {
        if (!processor.prefetch(entry.task())) return true;
        ring[tail++ % kRing] = entry;
        if (tail - head > Processor::kLookAhead) break;
      }
    }
    if (head == tail) return false;
    entry = ring[head++ % kRing];
    return true;
  };

  for (;;) {
    unsigned done = 0;
    unsigned most = kTasksBetweenChecks;
    for (Deque::Entry entry{}; done < most && take(entry); ++done) {
      deque.chain_ = entry.chain;
      if (entry.chain > deque.tally_.longest_chain) [[unlikely]]
        deque.tally_.longest_chain = entry.chain;
      processor.process(entry.task());
      if constexpr (requires { processor.has_run_long(); }) {
        if (processor.has_run_long()) [[unlikely]]
          most = 0;
      }
    }
    deque.tally_.tasks += done;
    deque.chain_ = 0;
    if (done < most) return true;

    const bool stops = stop();
    if (stops || deque.depth() > deque.stack_.size() / 2) {
      while (head != tail) deque.put(ring[head++ % kRing]);
      deque.share(stops ? 0 : deque.depth() / 2, deque.depth());
      if (stops) return false;
    }
    if (deques_.size() == 1 || deque.has_packets()) continue;
    // The tasks in the ring may be all that there is to share.
    if (deque.depth() < 2) {
      while (head != tail) deque.put(ring[head++ % kRing]);
    }
    deque.share(0, deque.depth() / 2);
  }
}

/// Splits an array's slots into chunks that form a binary tree: whoever scans chunk n passes on
/// chunks 2n + 1 and 2n + 2. That needs one number per task, and spreads as fast as halving.
template <class PassOn>
Range take_chunk(Range slots, Word chunk, PassOn&& pass_on) {
  constexpr std::size_t kChunkBytes = 256 * sizeof(Ref);
  if (slots.size() <= kChunkBytes) return slots;
  for (const Word child : {2 * chunk + 2, 2 * chunk + 1}) {
    if (child * kChunkBytes < slots.size()) pass_on(child);
  }
  const Address begin = slots.begin + chunk * kChunkBytes;
  return {begin, std::min(begin + kChunkBytes, slots.end)};
}

}  // namespace tessera::internals
