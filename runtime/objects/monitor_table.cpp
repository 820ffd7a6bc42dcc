#include <tessera/runtime/objects/identity.hpp>
#include <tessera/runtime/objects/monitor_table.hpp>
#include <tessera/runtime/threads/signal.hpp>

namespace tessera::internals {
namespace {

// Unlike a thread's id or address, this is never reused by a later thread.
std::uint64_t own_number() {
  static std::atomic<std::uint64_t> last = 0;
  thread_local const std::uint64_t number = ++last;
  return number;
}

MonitorTable& table_of(Mutator& m) { return *m.state().world.parts().monitors; }

/// Puts a scope on record as a wait for a monitor, less the pauses that came meanwhile.
class TimedWait : detail::NonCopyable {
 public:
  explicit TimedWait(MutatorState& self) : self_{self} {}
  ~TimedWait() {
    const auto end = Clock::now();
    self_.monitor_waits.add(end, end - start_ - (self_.world.time_paused() - paused_before_));
  }

 private:
  MutatorState& self_;
  Clock::time_point start_ = Clock::now();
  Duration paused_before_ = self_.world.time_paused();
};

}  // namespace

std::uint64_t MonitorTable::enter(Mutator& m, Ptr<Object> object) {
  if (!object) throw std::invalid_argument{"null has no monitor"};
  const std::uint64_t identity = identity_hash(object);
  Shard& shard = shard_of(identity);
  std::unique_lock lock{shard.mutex};
  MutatorState& self = m.state();
  auto found = shard.monitors.find(identity);
  if (found == shard.monitors.end()) {
    Global root{m, object, RootKind::monitor};
    found = shard.monitors.try_emplace(identity).first;
    found->second.object = std::move(root);
  }
  Monitor& monitor = found->second;
  checks::may_collect(self);
  if (monitor.owner == own_number()) {
    ++monitor.depth;
    return identity;
  }
  ++monitor.users;
  if (!self.monitor_releaser) self.monitor_releaser = [this, &self] { release_all(self); };
  if (monitor.owner == 0) {
    acquire(lock, monitor, self, 1);
    return identity;
  }
  lock.unlock();
  const TimedWait timed{self};
  m.blocking([&] {
    std::unique_lock safe_lock{shard.mutex};
    acquire(safe_lock, monitor, self, 1);
  });
  return identity;
}

void MonitorTable::exit(std::uint64_t identity) {
  Shard& shard = shard_of(identity);
  const std::scoped_lock lock{shard.mutex};
  Monitor& monitor = held(shard, identity);
  if (--monitor.depth != 0) return;
  release(monitor);
  if (--monitor.users == 0) shard.monitors.erase(identity);
}

void MonitorTable::release_all(const MutatorState& holder) {
  for (Shard& shard : shards_) {
    const std::scoped_lock lock{shard.mutex};
    for (auto next = shard.monitors.begin(); next != shard.monitors.end();) {
      const auto entry = next++;
      if (entry->second.holder != &holder) continue;
      release(entry->second);
      if (--entry->second.users == 0) shard.monitors.erase(entry);
    }
  }
}

bool MonitorTable::wait(Mutator& m, std::uint64_t identity, Duration timeout) {
  Shard& shard = shard_of(identity);
  const TimedWait timed{m.state()};
  return m.blocking([&] {
    std::unique_lock lock{shard.mutex};
    Monitor& monitor = held(shard, identity);
    MutatorState& holder = *monitor.holder;
    const std::size_t depth = monitor.depth;
    Sleeper self;
    const auto place = monitor.sleepers.insert(monitor.sleepers.end(), &self);
    release(monitor);
    self.woken.wait_until(lock, deadline_after(timeout), [&] { return self.was_notified; });
    if (!self.was_notified) monitor.sleepers.erase(place);
    acquire(lock, monitor, holder, depth);
    return self.was_notified;
  });
}

void MonitorTable::notify(std::uint64_t identity, bool all) {
  Shard& shard = shard_of(identity);
  const std::scoped_lock lock{shard.mutex};
  Monitor& monitor = held(shard, identity);
  while (!monitor.sleepers.empty()) {
    monitor.sleepers.front()->was_notified = true;
    monitor.sleepers.front()->woken.notify_one();
    monitor.sleepers.pop_front();
    if (!all) break;
  }
}

MonitorTable::Monitor& MonitorTable::held(Shard& shard, std::uint64_t identity) {
  const auto found = shard.monitors.find(identity);
  if (found == shard.monitors.end() || found->second.owner != own_number()) {
    throw std::logic_error{"this thread does not hold the object's monitor"};
  }
  return found->second;
}

void MonitorTable::acquire(std::unique_lock<std::mutex>& lock, Monitor& monitor,
                           MutatorState& holder, std::size_t depth) {
  monitor.freed.wait(lock, [&] { return monitor.owner == 0; });
  monitor.owner = own_number();
  monitor.holder = &holder;
  monitor.depth = depth;
  ++holder.held_monitors;
}

void MonitorTable::release(Monitor& monitor) {
  --std::exchange(monitor.holder, nullptr)->held_monitors;
  monitor.owner = 0;
  monitor.freed.notify_one();
}

void enter_monitor(Mutator& m, Ptr<Object> object) { table_of(m).enter(m, object); }
void exit_monitor(Mutator& m, Ptr<Object> object) { table_of(m).exit(identity_hash(object)); }
void notify_one(Mutator& m, Ptr<Object> object) {
  table_of(m).notify(identity_hash(object), false);
}
void notify_all(Mutator& m, Ptr<Object> object) { table_of(m).notify(identity_hash(object), true); }

bool wait_on_monitor(Mutator& m, Ptr<Object> object, Duration timeout) {
  return table_of(m).wait(m, identity_hash(object), timeout);
}

Synchronized::Synchronized(Mutator& m, Ptr<Object> object)
    : m_{m}, identity_{table_of(m).enter(m, object)} {}

// NOLINTNEXTLINE(bugprone-exception-escape): only if the program left the monitor behind its back
Synchronized::~Synchronized() {
  if (!is_forked_child()) table_of(m_).exit(identity_);
}

}  // namespace tessera::internals
