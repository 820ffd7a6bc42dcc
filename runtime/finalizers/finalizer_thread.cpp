// Finalization's own thread, which is an ordinary mutator except for its priority.

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <tessera/runtime/finalizers/finalization.hpp>

namespace tessera::internals {
namespace {

// Neither needs privilege, and neither can be undone without it.
void lower_own_priority(const HeapOptions& options) {
  if (options.finalizer_priority == "idle") {
    const sched_param parameters{};
    sched_setscheduler(0, SCHED_IDLE, &parameters);
  } else {
    setpriority(PRIO_PROCESS, static_cast<id_t>(gettid()), 19);
  }
}

}  // namespace

void Finalization::run_thread(Mutator& m) {
  m.state().deputy = [this, self = &m.state()](const std::function<void()>& work) {
    deputy_->run([&] {
      set_running_mutator(self);
      work();
    });
  };
  m.state().may_volunteer = false;
  m.state().cpu.reset();
  world_.affinity().confine_this_thread();
  lower_own_priority(world_.options());
  for (;;) {
    const std::uint64_t seen = queue_.arrivals().count();
    if (is_stopping_.load()) break;
    const std::optional<std::size_t> handle = queue_.pop();
    if (!handle) {
      m.blocking([&] { queue_.arrivals().wait_until(seen); });
      continue;
    }
    if (const Ptr<Object> entry = handles_[*handle]; entry.is<DueFinalizer>()) {
      // Nulled, so that a dead registration in an old region does not hold a young object.
      const Ptr object = entry.cast<DueFinalizer>()->object.exchange(nullptr);
      handles_.remove(*handle);
      run_finalizer(m, object);
    } else {
      run_cleanup(m, *handle);
    }
    run_.fetch_add(1);
    queue_.finish_one();
    m.poll();
  }
  m.blocking([&] {
    skip_the_rest();
    for (std::uint64_t seen = queue_.arrivals().count(); !is_closing_.load();
         seen = queue_.arrivals().count())
      queue_.arrivals().wait_until(seen);
  });
}

void Finalization::run_finalizer(Mutator& m, Ptr<Object> object) {
  const Local rooted{m, object};
  const TypeDescription& type = *describe(load_header(target_of(rooted.ref())).type());
  const bool returned = run_user_code(m, type.name, [&] { type.finalizer(m, rooted.ref()); });
  if (!world_.options().trace_finalization) return;

  const std::uint64_t identity = identity_for_trace(rooted);
  world_.events().report(FinalizerRecord{
      returned ? FinalizerEvent::finalized : FinalizerEvent::threw, type.name, identity});
  try {
    // The watcher comes last, so that no trace sees it while this thread still holds the object.
    const std::size_t handle = handles_.add(m, nullptr);
    const Ptr watcher = m.make<Watcher>(rooted, identity);
    type.name.copy(watcher->type.data(), watcher->type.size() - 1);
    watcher->handle = handle;
    handles_[handle] = watcher;
  } catch (const OutOfMemory&) {  // NOLINT(bugprone-empty-catch): only this object's report is lost
  }
}

void Finalization::run_cleanup(Mutator& m, std::size_t handle) {
  static const auto& name = *new std::string{"(a cleanup action)"};  // it must outlast `exit`
  std::unique_lock lock{actions_mutex_};
  const auto action = actions_.extract(handle);
  lock.unlock();
  handles_.remove(handle);
  world_.regions().native_tables().remove(kActionBytes);
  run_user_code(m, name, [&] { action.mapped()(m); });
}

bool Finalization::run_user_code(Mutator& m, const std::string& name,
                                 const std::function<void()>& code) {
  const auto set_running = [&](const std::string* running) {
    const std::scoped_lock lock{running_mutex_};
    running_ = {running, &m.state(), m.state().own_time()};
  };
  set_running(&name);
  bool returned = true;
  try {
    code();
  } catch (...) {
    threw_.fetch_add(1);
    returned = false;
  }
  set_running(nullptr);
  m.state().release_monitors();
  return returned;
}

std::optional<FinalizerRecord> Finalization::stuck() {
  const std::scoped_lock lock{running_mutex_};
  if (running_.name == nullptr) return std::nullopt;
  const Duration elapsed = running_.thread->own_time() - running_.since;
  if (elapsed < world_.options().finalizer_timeout) return std::nullopt;
  return FinalizerRecord{FinalizerEvent::stuck, *running_.name, 0, elapsed, queue_.backlog() - 1};
}

void Finalization::report_if_stuck() {
  const auto report = stuck();
  if (!report) return;
  {
    const std::scoped_lock lock{running_mutex_};
    if (std::exchange(running_.was_reported, true)) return;
  }
  world_.events().report(*report);
}

}  // namespace tessera::internals
