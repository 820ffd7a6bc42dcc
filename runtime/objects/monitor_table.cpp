#include <tessera/runtime/objects/identity.hpp>
#include <tessera/runtime/objects/monitor_table.hpp>
#include <tessera/runtime/references/signal.hpp>

namespace tessera {
namespace {

// Unlike a thread's id or address, this is never reused by a later thread.
std::uint64_t own_number() {
  static std::atomic<std::uint64_t> last = 0;
  thread_local const std::uint64_t number = ++last;
  return number;
}

MonitorTable& table_of(Mutator& m) { return m.state().world.part<MonitorTable>(); }

}  // namespace

std::uint64_t MonitorTable::enter(Mutator& m, Ptr<Object> object) {
  if (!object) throw std::invalid_argument{"null has no monitor"};
  const std::uint64_t identity = identity_hash(object);
  const Ref ref = object.ref();
  Shard& shard = shard_of(identity);
  std::unique_lock lock{shard.mutex};
  Monitor& monitor = shard.monitors[identity];
  checks::may_collect(m.state());
  if (monitor.owner == own_number()) {
    ++monitor.depth;
    return identity;
  }
  if (monitor.users++ == 0)
    monitor.object = Global<Object>{m, Ptr<Object>::from_ref(ref), RootKind::monitor};
  if (monitor.owner == 0) {
    acquire(lock, monitor, 1);
    return identity;
  }
  lock.unlock();
  m.blocking([&] {
    std::unique_lock safe_lock{shard.mutex};
    acquire(safe_lock, monitor, 1);
  });
  return identity;
}

void MonitorTable::exit(std::uint64_t identity) {
  Shard& shard = shard_of(identity);
  const std::scoped_lock lock{shard.mutex};
  Monitor& monitor = held(shard, identity);
  if (--monitor.depth != 0) return;
  monitor.owner = 0;
  monitor.freed.notify_one();
  if (--monitor.users == 0) shard.monitors.erase(identity);
}

bool MonitorTable::wait(Mutator& m, std::uint64_t identity, Duration timeout) {
  Shard& shard = shard_of(identity);
  return m.blocking([&] {
    std::unique_lock lock{shard.mutex};
    Monitor& monitor = held(shard, identity);
    const std::size_t depth = monitor.depth;
    monitor.owner = 0;
    monitor.freed.notify_one();

    bool was_notified = false;
    const auto place = monitor.sleepers.insert(monitor.sleepers.end(), &was_notified);
    monitor.notified.wait_until(lock, deadline_after(timeout), [&] { return was_notified; });
    if (!was_notified) monitor.sleepers.erase(place);
    acquire(lock, monitor, depth);
    return was_notified;
  });
}

void MonitorTable::notify(std::uint64_t identity, bool all) {
  Shard& shard = shard_of(identity);
  const std::scoped_lock lock{shard.mutex};
  Monitor& monitor = held(shard, identity);
  while (!monitor.sleepers.empty()) {
    *monitor.sleepers.front() = true;
    monitor.sleepers.pop_front();
    if (!all) break;
  }
  monitor.notified.notify_all();
}

MonitorTable::Monitor& MonitorTable::held(Shard& shard, std::uint64_t identity) {
  const auto found = shard.monitors.find(identity);
  if (found == shard.monitors.end() || found->second.owner != own_number()) {
    throw std::logic_error{"this thread does not hold the object's monitor"};
  }
  return found->second;
}

void MonitorTable::acquire(std::unique_lock<std::mutex>& lock, Monitor& monitor,
                           std::size_t depth) {
  monitor.freed.wait(lock, [&] { return monitor.owner == 0; });
  monitor.owner = own_number();
  monitor.depth = depth;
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

}  // namespace tessera
