#pragma once

// Work stealing for graph traversals. Each worker has a lane: a private stack, which costs no
// atomic operation, and a shelf of packets that others may take. A worker shelves the older half of
// its stack when its shelf is empty, and the newer half when its stack is deep. The latter makes it
// clear up the side branches of a long chain before it goes further, which keeps the shelf short.
//
// Nothing is lost if a worker leaves too early, because none leaves its own shelf full unless it is
// told to stop. So the count of busy workers only decides how long the idle ones keep looking.

#include <algorithm>
#include <array>
#include <deque>
#include <mutex>
#include <utility>
#include <vector>

#include <tessera/regions/address.hpp>
#include <tessera/runtime/events/records.hpp>
#include <tessera/runtime/mutators/backoff.hpp>

namespace tessera {

/// Two words that mean what the traversal says they do.
struct Task {
  Word subject;
  Word detail;
};

/// Runs tasks, and may push more onto its lane as it does. If kLookAhead is not zero,
/// `prefetch(task)` says whether the task's memory is on its way, and the task then waits behind
/// that many others.
template <class T>
concept TaskProcessor = requires(T& processor, Task task) {
  T::kLookAhead;
  processor.process(task);
};

inline constexpr auto kNeverStop = [] { return false; };

class WorkPool {
 public:
  /// What a lane has done.
  struct Tally {
    std::size_t tasks = 0;
    std::uint32_t longest_chain = 0;  // of tasks that each led to the next
    std::size_t steals = 0;
    std::size_t queue_bytes = 0;  // on its shelf, at most
    Duration idle{};
    Duration seeding{};
    Duration longest_seed{};
  };

  class alignas(kCacheLine) Lane {
   public:
    Lane() = default;
    Lane(const Lane&) = delete;
    Lane& operator=(const Lane&) = delete;

    void push(Task task) { put({Entry::join(task), chain_ + 1}); }

    /// Leaves every private task where others can take it.
    void shelve_all() { shelve(0, depth()); }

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
      std::uint32_t chain;  // its place in one
    };

    void put(Entry entry) {
      if (top_ == stack_.data() + stack_.size()) [[unlikely]]
        shelve(0, depth() / 2);
      *top_++ = entry;
    }

    std::size_t depth() const { return static_cast<std::size_t>(top_ - stack_.data()); }
    bool has_packets() const { return packets_.load(std::memory_order_relaxed) != 0; }
    void shelve(std::size_t first, std::size_t last);
    bool take_packet_from(Lane& other);

    std::array<Entry, 2048> stack_;
    Entry* top_ = stack_.data();
    std::uint32_t chain_ = 0;  // of the task that is running
    Tally tally_;
    std::size_t next_victim_ = 0;

    alignas(kCacheLine) std::mutex mutex_;
    std::deque<std::vector<Entry>> shelf_;
    std::atomic<std::size_t> packets_ = 0;
  };

  /// Counts a worker as busy for a scope.
  class Shift {
   public:
    explicit Shift(WorkPool& pool) : pool_{pool} { pool_.busy_.fetch_add(1); }
    ~Shift() { pool_.busy_.fetch_sub(1); }
    Shift(const Shift&) = delete;
    Shift& operator=(const Shift&) = delete;

   private:
    WorkPool& pool_;
  };

  enum class WhenIdle : std::uint8_t { wait_for_others, leave };

  explicit WorkPool(std::size_t lanes) : lanes_(lanes) {}

  Lane& lane(std::size_t index) { return lanes_[index]; }

  /// Runs the lane's own tasks and those that they lead to. If `stop` says so first, it shelves
  /// the rest and returns false.
  template <TaskProcessor Processor, class Stop>
  bool drain(Lane& lane, Processor& processor, Stop&& stop);

  /// Drains and steals, inside a Shift, until no work is to be had. False if it was stopped.
  template <TaskProcessor Processor, class Stop>
  bool finish(Lane& lane, Processor& processor, Stop&& stop,
              WhenIdle when_idle = WhenIdle::wait_for_others) {
    do {
      if (!drain(lane, processor, stop)) return false;
    } while (steal(lane) || (when_idle == WhenIdle::wait_for_others && await_work(lane, stop)));
    return !stop();
  }

  /// A worker's whole share of a phase in a pause. `seed(processor)` gives it some tasks, and is
  /// false when it has no more.
  template <TaskProcessor Processor, class Seed>
  void work_from_seeds(Lane& lane, Processor& processor, Seed& seed) {
    const Shift shift{*this};
    const auto take_seed = [&] {
      const auto start = Clock::now();
      if (!seed(processor)) return false;
      const Duration elapsed = Clock::now() - start;
      lane.tally_.seeding += elapsed;
      lane.tally_.longest_seed = std::max(lane.tally_.longest_seed, elapsed);
      return true;
    };
    do {
      while (take_seed()) drain(lane, processor, kNeverStop);
      finish(lane, processor, kNeverStop);
    } while (take_seed());
  }

  bool has_packets() const;

  /// No worker may be running.
  void clear();

 private:
  bool steal(Lane& thief);

  template <class Stop>
  bool await_work(Lane& lane, Stop& stop) {
    const auto start = Clock::now();
    busy_.fetch_sub(1);
    bool found = false;
    for (Backoff backoff; !(found = has_packets()) && busy_.load() != 0 && !stop();) backoff.wait();
    busy_.fetch_add(1);
    lane.tally_.idle += Clock::now() - start;
    return found;
  }

  std::vector<Lane> lanes_;
  alignas(kCacheLine) std::atomic<unsigned> busy_ = 0;
};

template <TaskProcessor Processor, class Stop>
[[gnu::flatten, gnu::noinline]] bool WorkPool::drain(Lane& lane, Processor& processor,
                                                     Stop&& stop) {
  constexpr unsigned kTasksBetweenChecks = 128;
  constexpr unsigned kRing = std::bit_ceil(Processor::kLookAhead + 1);
  std::array<Lane::Entry, kRing> ring;
  unsigned head = 0;
  unsigned tail = 0;
  const auto take = [&](Lane::Entry& entry) {
    while (lane.depth() != 0 || (head == tail && lane.take_packet_from(lane))) {
      entry = *--lane.top_;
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
    for (Lane::Entry entry{}; done < kTasksBetweenChecks && take(entry); ++done) {
      lane.chain_ = entry.chain;
      if (entry.chain > lane.tally_.longest_chain) [[unlikely]]
        lane.tally_.longest_chain = entry.chain;
      processor.process(entry.task());
    }
    lane.tally_.tasks += done;
    lane.chain_ = 0;
    if (done < kTasksBetweenChecks) return true;

    const bool stops = stop();
    if (stops || lane.depth() > lane.stack_.size() / 2) {
      while (head != tail) lane.put(ring[head++ % kRing]);
      lane.shelve(stops ? 0 : lane.depth() / 2, lane.depth());
      if (stops) return false;
    }
    if (lanes_.size() == 1 || lane.has_packets()) continue;
    // The tasks in the ring may be all that there is to share.
    if (lane.depth() < 2) {
      while (head != tail) lane.put(ring[head++ % kRing]);
    }
    lane.shelve(0, lane.depth() / 2);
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

}  // namespace tessera
