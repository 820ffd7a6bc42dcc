#pragma once

#include <tessera/runtime/roots/root_set.hpp>
#include <tessera/runtime/world/world.hpp>

namespace tessera::internals {

/// Proof that the world is stopped, that TLABs are retired and that logs are flushed.
class Pause : detail::NonCopyable {
 public:
  PauseRecord& record() { return record_; }
  std::span<MutatorState* const> mutators() const { return world_.mutators_; }
  std::span<ThreadRoots* const> thread_roots() const { return world_.thread_roots_; }
  Volunteers& volunteers() const { return world_.safepoints_.volunteers(); }
  RootSet roots(RootScope which = RootScope::all) const {
    has_given_all_roots_ |= which == RootScope::all;
    return {world_.thread_roots_, world_.host_roots_, world_.globals_, which};
  }

  /// For a caller that changes none.
  RootSet roots_to_read() const {
    return {world_.thread_roots_, world_.host_roots_, world_.globals_, RootScope::all};
  }

  /// The size of the object whose allocation this pause is to make room for, or zero.
  std::size_t awaited_bytes() const { return awaited_bytes_; }
  void await_bytes(std::size_t bytes) { awaited_bytes_ = bytes; }

  /// The pause's own thread may use Fields as a mutator does. This hands in what it has logged.
  void flush_log() { running_mutator()->log.flush(); }

  /// Runs `work` and records it as a phase. Returns how long it took.
  template <class Work>
  Duration phase(std::string_view name, Work&& work) {
    return record_phase(record_.phases, name, work);
  }

 private:
  friend class Coordinator;
  explicit Pause(World& world) : world_{world} {}

  World& world_;
  PauseRecord record_;
  std::size_t awaited_bytes_ = 0;
  mutable bool has_given_all_roots_ = false;
};

/// The sole right to stop the world. Its thread is safe while it waits for that right and while it
/// holds it, and is running again before anybody else can have it. So memory that it takes, in a
/// pause or out of one, is still there to use afterwards.
class Coordinator : detail::NonCopyable {
 public:
  /// By default it first sees to it that the heap is still: see Collector::is_evacuating.
  enum class When : bool { heap_is_still, at_once };
  Coordinator(World& world, MutatorState& self, When when = When::heap_is_still);
  ~Coordinator();

  /// A pause cannot be undone, so an exception from `work` ends the process.
  void pause(Cause cause, const std::function<void(Pause&)>& work) noexcept;

  /// Runs `action` for each mutator at its next safepoint, without stopping the others.
  void handshake(const std::function<void(MutatorState&)>& action);

 private:
  void acquire();
  void release();
  void stop_world(Pause& pause);
  bool is_census_due() const;
  Census census();

  World& world_;
  MutatorState& self_;
  Participant::Delay delay_{self_};
};

}  // namespace tessera::internals
