#pragma once

#include <queue>

#include <tessera/experiments/traces/compiler/shadow_heap.hpp>

namespace tessera::traces {

/// The replay's roots. Each is written by one thread, and may be read by any.
///
/// A register is a cache for an object that has a parent, and is freed at the next flush. For an
/// object with none it is the only way in, and stays until the object has a parent or no needs.
class Registers {
 public:
  Registers(ShadowHeap& heap, CodeWriter& code, std::size_t threads)
      : heap_{heap}, code_{code}, owners_(threads) {}

  enum class Purpose : bool {
    cache,
    milestone,  // shortens a long path for every thread, and lasts until the paths are renewed
  };

  /// The instruction that writes the register must follow.
  Register take(Thread thread, Node node, Purpose purpose = Purpose::cache);

  /// A register from which this thread should get the object, or zero if it should ask the parent.
  Register find(Thread thread, Node node);

  /// Before an instruction that reads it.
  Register read(Thread thread, Register index) {
    if (owner_of(index) != thread) code_.before_read(thread, registers_[index].uses);
    registers_[index].used_at = ++uses_;
    return index;
  }

  void release(Register index);
  void release_all(Node node);

  /// The object has got a parent, so its registers can go at the next flush.
  void make_caches(Node node);

  /// Among all threads. More of them mean fewer loads.
  void allow_caches(std::size_t count);
  void flush_if_full(Thread thread);

  /// Flushes the caches of idle threads, and emits the instructions that empty the free registers.
  void end_round();

  /// Leaves only the registers of objects that have no parent.
  void flush_with_milestones();

  std::size_t in_use() const { return in_use_; }

  /// By register, with zero for a free one.
  std::vector<Node> contents() const;

 private:
  static constexpr std::ptrdiff_t kFewestCaches = 64;
  static constexpr std::ptrdiff_t kMostCaches = 1024;

  struct Entry {
    Node node = 0;
    Register next = 0;  // for the same object
    Uses uses;
    std::uint64_t used_at = 0;
    Thread owner = 0;
    Purpose purpose = Purpose::cache;
    bool is_listed = false;  // among its owner's caches
    bool is_stale = false;   // free, but in the replay it still holds its last object
  };

  struct Owner {
    // The lowest goes first, so that a loop of the program gives code that repeats and packs well.
    std::priority_queue<Register, std::vector<Register>, std::greater<>> free;
    std::vector<Register> stale;           // perhaps reused since
    std::vector<Register> caches;          // likewise
    std::ptrdiff_t taken_since_flush = 0;  // less those released
    bool has_taken = false;                // in this round
  };

  Thread owner_of(Register index) const { return registers_[index].owner; }
  void list_as_cache(Register index);
  void release_if_spare(Register index);
  void flush(Owner& owner, std::uint64_t spared_uses = 0);

  ShadowHeap& heap_;
  CodeWriter& code_;
  std::vector<Entry> registers_{1};
  std::vector<Owner> owners_;
  std::size_t in_use_ = 0;
  std::uint64_t uses_ = 0;
  std::ptrdiff_t caches_per_thread_ = kFewestCaches;
};

}  // namespace tessera::traces
