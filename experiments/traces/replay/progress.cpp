#include <tessera/experiments/traces/format/bytes.hpp>
#include <tessera/experiments/traces/replay/progress.hpp>

namespace tessera::traces {
namespace {

// Most waits are for a few instructions of a thread that is running, or is next in line for a core.
constexpr unsigned kYieldsBeforeSleep = 16;

}  // namespace

void Progress::wake(Entry& entry) {
  const std::scoped_lock lock{mutex_};
  entry.wanted.store(kNever);
  entry.advanced.notify_all();
}

bool Progress::await(Mutator& m, std::size_t thread, std::size_t other, std::uint64_t count) {
  return m.blocking([&] {
    for (unsigned i = 0; i < kYieldsBeforeSleep; ++i) {
      if (has_reached(other, count)) return true;
      std::this_thread::yield();
    }
    return sleep(thread, {other, count});
  });
}

bool Progress::sleep(std::size_t thread, Wait wait) {
  std::unique_lock lock{mutex_};
  threads_[thread].own_wait = wait;
  for (Entry& other = threads_[wait.thread]; !is_over_; other.advanced.wait(lock)) {
    other.wanted.store(std::min(other.wanted.load(), wait.count));
    if (other.count.load() >= wait.count) return true;
    if (is_hopeless(thread)) throw Malformed{"a thread waits for what will never happen"};
  }
  return false;
}

// A thread whose last wait is not yet met is asleep, and then its count cannot change.
bool Progress::is_hopeless(std::size_t thread) const {
  Wait wait = threads_[thread].own_wait;
  for (std::size_t hops = 0; hops < threads_.size(); ++hops) {
    if (has_reached(wait.thread, wait.count)) return false;
    if (threads_[wait.thread].is_at_end) return true;
    wait = threads_[wait.thread].own_wait;
  }
  return true;
}

// No thread waits for a pause while it holds the mutex, so a running one may take it.
bool Progress::await_restart(Mutator& m, std::size_t thread, const std::function<bool()>& restart) {
  std::uint64_t passes_before = 0;
  {
    const std::scoped_lock lock{mutex_};
    passes_before = passes_;
    threads_[thread].is_at_end = true;
    threads_[thread].advanced.notify_all();
    if (++at_end_ == threads_.size()) {
      is_over_ = is_over_ || !restart();
      for (Entry& entry : threads_) {
        entry.count.store(0);
        entry.own_wait = {};
        entry.is_at_end = false;
      }
      at_end_ = 0;
      ++passes_;
      pass_ended_.notify_all();
    }
  }
  return m.blocking([&] {
    std::unique_lock lock{mutex_};
    pass_ended_.wait(lock, [&] { return is_over_ || passes_ != passes_before; });
    return !is_over_;
  });
}

void Progress::interrupt() {
  const std::scoped_lock lock{mutex_};
  is_over_ = true;
  pass_ended_.notify_all();
  for (Entry& entry : threads_) entry.advanced.notify_all();
}

}  // namespace tessera::traces
