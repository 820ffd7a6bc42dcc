#pragma once

// An object with a finalizer has a registration in the handle table, which is a Reference to it.
//
// First mark: a trace reaches the object only through that registration. The registration turns
// into a plain, strong object and its handle joins the F-Queue. The finalizer thread takes it out
// of the table and runs the finalizer. Second mark: the object is now like any other, so the next
// trace frees it unless the finalizer made it reachable, and nothing can finalize it again.

#include <map>

#include <tessera/runtime/finalizers/deputy.hpp>
#include <tessera/runtime/finalizers/f_queue.hpp>
#include <tessera/runtime/finalizers/finalizers.hpp>
#include <tessera/runtime/references/references.hpp>

namespace tessera::internals {

class Finalization final : public FinalizationHooks, public ReferenceOwner, detail::NonCopyable {
 public:
  Finalization(World& world, References& references);
  ~Finalization() override { stop(); }

  Ref add(Mutator& m, Ref object) override;
  void add_cleanup(Mutator& m, Ptr<Object> object, std::function<void(Mutator&)> action);
  Range allocate(Mutator& m, const std::function<Range()>& allocate) override;
  void deliver(Address reference, Reach target) override;
  void before_marking() override { marking_began_with_backlog_ = queue_.backlog() != 0; }
  void unload(const std::function<void()>& poll) override;

  bool wait_until_empty(Mutator& m, Duration timeout);
  FinalizerCounts counts() const;

  /// Waits for the finalizer that is running, if any, and skips all the others.
  void stop();

  /// The same, for a heap that is left standing. It gives up on a finalizer that is stuck.
  void stop_without_joining();

  bool is_own_thread() const;

 private:
  /// About what the entry of a cleanup action takes, without its captures.
  static constexpr std::size_t kActionBytes = 80;

  struct Running {
    const std::string* name = nullptr;
    const Participant* thread = nullptr;
    Duration since{};  // by that thread's own clock
    bool was_reported = false;
  };

  template <Role Kind>
  std::size_t enrol(Mutator& m, Ptr<Object> object);
  void start_threads();
  void skip_the_rest();
  /// Zero if there is no room for a hash, since a report is not worth an error.
  static std::uint64_t identity_for_trace(Ptr<Object> object);
  void make_due(std::size_t handle);
  void throttle(Mutator& m);
  bool await(Mutator& m, const std::function<bool()>& is_done, Clock::time_point deadline);

  // In finalizer_thread.cpp.
  void run_thread(Mutator& m);
  void run_finalizer(Mutator& m, Ptr<Object> object);
  void run_cleanup(Mutator& m, std::size_t handle);
  bool run_user_code(Mutator& m, const std::string& name, const std::function<void()>& code);
  std::optional<FinalizerRecord> stuck();
  void report_if_stuck();

  World& world_;
  HandleTable& handles_;
  FQueue queue_;
  std::atomic<std::uint64_t> registered_ = 0;
  static constexpr std::int64_t kNoLimit = std::numeric_limits<std::int64_t>::max();
  std::atomic<std::int64_t> most_debt_ = kNoLimit;  // see `throttle`
  std::atomic<std::uint64_t> run_ = 0;
  std::atomic<std::uint64_t> threw_ = 0;
  std::atomic<bool> is_stopping_ = false;
  std::atomic<bool> has_stopped_ = false;
  std::atomic<bool> is_closing_ = false;
  Signal has_skipped_;
  std::mutex stop_mutex_;
  std::mutex due_mutex_;  // so that nothing joins the queue after it has been emptied for good
  std::atomic<bool> marking_began_with_backlog_ = false;

  std::mutex actions_mutex_;
  std::map<std::size_t, std::function<void(Mutator&)>> actions_;

  std::mutex running_mutex_;
  Running running_;

  std::mutex start_mutex_;
  std::atomic<bool> has_started_ = false;  // the threads cost nothing until the first registration
  std::optional<Deputy> deputy_;
  std::jthread thread_;
};

/// A registration after the first mark.
struct DueFinalizer {
  Field<Object> object;
  std::array<Ref, 2> unused;
  std::uint64_t handle;
  using Traced = Fields<&DueFinalizer::object>;
};

/// With `trace_finalization`, follows an object after its finalizer has run.
struct Watcher : Registration<Role::watcher> {
  using Base = Registration<Role::watcher>;
  Watcher(Ptr<Object> object, std::uint64_t hash) : Base{object}, identity{hash} {}

  std::uint64_t identity;
  bool was_resurrected = false;
  std::array<char, 95> type{};  // a copy, since the class may be unloaded with the object
};

}  // namespace tessera::internals
