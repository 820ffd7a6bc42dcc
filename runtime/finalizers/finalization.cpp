#include <future>

#include <fmt/format.h>

#include <tessera/runtime/finalizers/finalization.hpp>
#include <tessera/runtime/objects/identity.hpp>

namespace tessera::internals {
namespace {

using namespace std::chrono_literals;

// Past this backlog, a thread that makes a finalizable object waits, but only for so long.
constexpr std::size_t kLongestBacklog = 4096;
constexpr Duration kLongestDelay = 5ms;
constexpr std::int64_t kRepayment = 256;  // finalizers for each wait

// Finalizers can make finalizable objects without end, so waiting for them must have one.
constexpr int kMostRetries = 16;

static_assert(sizeof(DueFinalizer) == sizeof(Registration<Role::finalizer>));

thread_local const Finalization* on_finalizer_thread = nullptr;

}  // namespace

Finalization::Finalization(World& world, References& references)
    : world_{world}, handles_{references.handles()} {
  references.add_owner(*this, {Role::finalizer, Role::cleanup, Role::watcher});
}

template <Role Kind>
std::size_t Finalization::enrol(Mutator& m, Ptr<Object> object) {
  const Local rooted{m, object};
  if (!has_started_.load()) m.blocking([&] { start_threads(); });
  throttle(m);
  const Local registration{m, m.make<Registration<Kind>>(rooted)};
  const std::size_t handle = handles_.add(m, registration);
  registration->handle = handle;
  ++thread_sharing.atomics;
  registered_.fetch_add(1, std::memory_order_relaxed);
  return handle;
}

Ref Finalization::add(Mutator& m, Ref object) {
  const Local rooted{m, Ptr<Object>::from_ref(object)};
  enrol<Role::finalizer>(m, rooted);
  return rooted.ref();
}

void Finalization::add_cleanup(Mutator& m, Ptr<Object> object,
                               std::function<void(Mutator&)> action) {
  if (!object) throw std::invalid_argument{"a cleanup action needs an object"};
  const std::size_t handle = enrol<Role::cleanup>(m, object);
  const std::scoped_lock lock{actions_mutex_};
  if (has_stopped_.load()) return;
  actions_.emplace(handle, std::move(action));
  world_.regions().native_tables().add(kActionBytes);
}

// If the system refuses a thread, or its roots, the next registration tries again.
void Finalization::start_threads() {
  type_of<DueFinalizer>();
  const std::scoped_lock lock{start_mutex_};
  if (has_started_.load() || is_stopping_.load()) return;
  const Duration interval = std::clamp<Duration>(world_.options().finalizer_timeout / 4, 1ms, 1s);
  deputy_.emplace(world_.affinity(), interval, [this] {
    set_running_mutator(nullptr);  // which the last job may have left as the finalizer's
    report_if_stuck();
  });
  std::promise<void> promise;
  std::future<void> is_attached = promise.get_future();
  thread_ = start_thread("the finalizer thread", [this, attached = std::move(promise)]() mutable {
    on_finalizer_thread = this;
    std::optional<Mutator> m;
    try {
      m.emplace(world_, "finalizer");
    } catch (...) {
      return attached.set_exception(std::current_exception());
    }
    // The thread that is waiting for this one is counted meanwhile, so the count errs only upwards.
    world_.mutator_count().fetch_sub(1);
    attached.set_value();
    run_thread(*m);
    world_.mutator_count().fetch_add(1);
  });
  is_attached.get();
  has_started_.store(true);
}

std::uint64_t Finalization::identity_for_trace(Ptr<Object> object) try {
  return identity_hash(object);
} catch (const OutOfMemory&) {
  return 0;
}

void Finalization::deliver(Address reference, Reach target) {
  const Role role = load_header(reference).layout().role;
  if (role == Role::cleanup)
    return make_due(pointer_to<Registration<Role::cleanup>>(reference)->handle);

  if (role == Role::finalizer) {
    change_type(reference, type_of<DueFinalizer>());
    const DueFinalizer& due = *pointer_to<DueFinalizer>(reference);
    if (world_.options().trace_finalization) {
      const Address object = target_of(due.object.ref());
      world_.events().report(FinalizerRecord{FinalizerEvent::recoverable,
                                             describe(load_header(object).type())->name,
                                             identity_for_trace(due.object)});
    }
    return make_due(due.handle);
  }

  Watcher& watcher = *pointer_to<Watcher>(reference);
  if (target == Reach::none) {
    handles_.remove(watcher.handle);
  } else if (queue_.backlog() != 0 || marking_began_with_backlog_ ||
             std::exchange(watcher.was_resurrected, true)) {
    return;  // an object that waits in the queue may be all that holds it
  }
  world_.events().report(FinalizerRecord{
      target == Reach::none ? FinalizerEvent::unreachable : FinalizerEvent::resurrected,
      watcher.type.data(), watcher.identity});
}

// An abandoned cycle may still be unloading when the next has begun.
void Finalization::unload(const std::function<void()>& /*poll*/) {
  if (world_.parts().references->marking() == nullptr) marking_began_with_backlog_ = false;
}

void Finalization::make_due(std::size_t handle) {
  const std::scoped_lock lock{due_mutex_};
  has_stopped_.load() ? handles_.remove(handle) : queue_.push(handle);
}

// While the backlog is long, two finalizers should run for each new registration. Waiting for all
// of the backlog would hold a thread up for as long as one pause's finalizers take. It polls,
// because being woken after each finalizer costs more than most finalizers do. Waiting for a stuck
// one would only delay the error that names it.
void Finalization::throttle(Mutator& m) {
  const auto is_short = [&] { return queue_.backlog() <= kLongestBacklog; };
  if (is_short()) {
    if (most_debt_.load() != kNoLimit) most_debt_.store(kNoLimit);
    return;
  }
  const auto debt = [&] {
    return static_cast<std::int64_t>(2 * registered_.load() - queue_.finished());
  };
  std::int64_t most = kNoLimit;
  if (most_debt_.load() == kNoLimit) most_debt_.compare_exchange_strong(most, debt());
  most = most_debt_.load();
  if (debt() < most || is_own_thread() || stuck()) return;
  const auto start = Clock::now();
  // Finalizers that are slower than the shortest wait let the debt grow, and so the wait grows too.
  const std::int64_t halves = std::clamp<std::int64_t>(1 + (debt() - most) / kRepayment, 1, 100);
  const auto deadline = start + std::min(kLongestDelay, world_.options().pause_goal / 2 * halves);
  m.blocking([&] {
    while (debt() > most - kRepayment && !is_short() && Clock::now() < deadline)
      std::this_thread::sleep_for(50us);
  });
  m.state().report_stall(StallKind::finalizer_backlog, start);
}

Range Finalization::allocate(Mutator& m, const std::function<Range()>& allocate) {
  for (int retries = 0;; ++retries) {
    const std::uint64_t finished_before = queue_.finished();
    try {
      return allocate();
    } catch (const OutOfMemory& error) {
      const std::uint64_t queued = queue_.queued();
      // Once finalization has stopped, the next collection frees what this one would have queued.
      if (has_stopped_.load() && retries == 0) continue;
      if (queued == finished_before || retries == kMostRetries || is_own_thread()) throw;
      const auto start = Clock::now();
      const auto has_drained = [&] { return queue_.finished() >= queued; };
      while (!await(m, has_drained, Clock::now() + 10ms)) {
        const auto report = stuck();
        if (!report) continue;
        throw error.with(
            fmt::format("; the F-Queue is stuck: the finalizer of {:?} has run for {:.3g} s, and "
                        "{} more are waiting",
                        report->type, in_seconds(report->duration), report->waiting));
      }
      m.state().report_stall(StallKind::finalizer_backlog, start);
    }
  }
}

bool Finalization::await(Mutator& m, const std::function<bool()>& is_done,
                         Clock::time_point deadline) {
  return m.blocking([&] {
    for (;;) {
      const std::uint64_t seen = queue_.finished();
      if (is_done()) return true;
      if (Clock::now() >= deadline) return false;
      queue_.departures().wait_until(seen, deadline);
    }
  });
}

bool Finalization::wait_until_empty(Mutator& m, Duration timeout) {
  return !is_own_thread() &&
         await(m, [&] { return queue_.backlog() == 0; }, deadline_after(timeout));
}

FinalizerCounts Finalization::counts() const {
  const std::uint64_t run = run_.load();
  return {.queued = queue_.queued(),
          .run = run,
          .threw = threw_.load(),
          .skipped = has_stopped_.load() ? registered_.load() - run : 0};
}

// The finalizer thread skips the rest by itself, also when a finalizer has asked for that. It stays
// until it is joined, so that its leaving is never taken for a thread of the program's.
void Finalization::stop() {
  is_stopping_.store(true);
  queue_.arrivals().raise();
  if (is_own_thread()) return;
  const std::scoped_lock stop_lock{stop_mutex_};
  if (is_closing_.exchange(true)) return;
  queue_.arrivals().raise();
  std::unique_lock{start_mutex_}.unlock();  // a start that is under way ends first
  if (thread_.joinable()) thread_.join();
  deputy_.reset();
  if (!has_stopped_.load()) skip_the_rest();
}

void Finalization::stop_without_joining() {
  is_stopping_.store(true);
  queue_.arrivals().raise();
  if (is_own_thread()) return;
  std::unique_lock{start_mutex_}.unlock();  // no start can follow the one that may be under way
  if (!has_started_.load()) return stop();
  has_skipped_.wait_until(0, deadline_after(world_.options().finalizer_timeout));
}

bool Finalization::is_own_thread() const { return on_finalizer_thread == this; }

void Finalization::skip_the_rest() {
  {
    const std::scoped_lock lock{due_mutex_};
    has_stopped_.store(true);
  }
  for (; const auto handle = queue_.pop(); queue_.finish_one()) handles_.abandon(*handle);
  std::unique_lock lock{actions_mutex_};
  auto skipped_actions = std::exchange(actions_, {});
  lock.unlock();
  world_.regions().native_tables().remove(skipped_actions.size() * kActionBytes);
  skipped_actions.clear();  // they may hold roots
  if (const std::uint64_t skipped = counts().skipped; skipped != 0) {
    world_.events().report(FinalizerRecord{.event = FinalizerEvent::skipped, .waiting = skipped});
  }
  has_skipped_.raise();
}

void register_cleanup(Mutator& m, Ptr<Object> object, std::function<void(Mutator&)> action) {
  m.state().world.parts().finalization->add_cleanup(m, object, std::move(action));
}

bool wait_for_finalizers(Mutator& m, Duration timeout) {
  return m.state().world.parts().finalization->wait_until_empty(m, timeout);
}

}  // namespace tessera::internals
