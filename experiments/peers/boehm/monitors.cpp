#include <condition_variable>
#include <mutex>
#include <unordered_map>
#include <utility>

#include <tessera/experiments/peers/boehm/outside.hpp>

namespace {

struct Monitor {
  const tessera_thread* owner = nullptr;
  std::size_t depth = 0;
  std::size_t users = 0;
  std::condition_variable freed;
  std::condition_variable notified;
};

std::mutex mutex;
auto& monitors = *new std::unordered_map<tessera_ref, Monitor>;  // threads outlast main

Monitor* held(const tessera_thread* thread, tessera_ref object) {
  const auto found = monitors.find(object);
  return found != monitors.end() && found->second.owner == thread ? &found->second : nullptr;
}

void acquire(std::unique_lock<std::mutex>& lock, Monitor& monitor, const tessera_thread* thread) {
  monitor.freed.wait(lock, [&] { return monitor.owner == nullptr; });
  monitor.owner = thread;
}

}  // namespace

tessera_status tessera_monitor_enter(tessera_thread* thread, tessera_ref object) {
  if (!tessera_is_object(object)) return TESSERA_INVALID_ARGUMENT;
  const Outside outside;
  std::unique_lock lock{mutex};
  Monitor& monitor = monitors[object];
  if (monitor.owner != thread) {
    ++monitor.users;
    acquire(lock, monitor, thread);
  }
  ++monitor.depth;
  return TESSERA_OK;
}

tessera_status tessera_monitor_exit(tessera_thread* thread, tessera_ref object) {
  const std::scoped_lock lock{mutex};
  Monitor* const monitor = held(thread, object);
  if (monitor == nullptr) return TESSERA_WRONG_STATE;
  if (--monitor->depth != 0) return TESSERA_OK;
  monitor->owner = nullptr;
  monitor->freed.notify_one();
  if (--monitor->users == 0) monitors.erase(object);
  return TESSERA_OK;
}

tessera_status tessera_monitor_wait(tessera_thread* thread, tessera_ref object, int64_t timeout) {
  const Outside outside;
  std::unique_lock lock{mutex};
  Monitor* const monitor = held(thread, object);
  if (monitor == nullptr) return TESSERA_WRONG_STATE;
  const std::size_t depth = std::exchange(monitor->depth, 0);
  monitor->owner = nullptr;
  monitor->freed.notify_one();
  const std::cv_status status = monitor->notified.wait_for(lock, std::chrono::nanoseconds{timeout});
  acquire(lock, *monitor, thread);
  monitor->depth = depth;
  return status == std::cv_status::timeout ? TESSERA_TIMED_OUT : TESSERA_OK;
}

tessera_status tessera_monitor_notify_all(tessera_thread* thread, tessera_ref object) {
  const std::scoped_lock lock{mutex};
  Monitor* const monitor = held(thread, object);
  if (monitor == nullptr) return TESSERA_WRONG_STATE;
  monitor->notified.notify_all();
  return TESSERA_OK;
}
