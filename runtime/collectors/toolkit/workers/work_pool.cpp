#include <tessera/regions/race_points.hpp>
#include <tessera/runtime/collectors/toolkit/workers/work_pool.hpp>

namespace tessera::internals {

void WorkPool::Deque::share(std::size_t first, std::size_t last) {
  if (first == last) return;
  std::vector<Entry> packet(stack_.data() + first, stack_.data() + last);
  top_ = std::copy(stack_.data() + last, top_, stack_.data() + first);
  const std::scoped_lock lock{mutex_};
  steal_queue_.push_back(std::move(packet));
  tally_.queue_bytes = std::max(tally_.queue_bytes, steal_queue_.size() * sizeof stack_ / 2);
  packets_.store(steal_queue_.size(), std::memory_order_relaxed);
}

// The owner takes its newest packet, to go on depth first. A thief takes the oldest, which is
// likely to lead to the most work.
bool WorkPool::Deque::take_packet_from(Deque& other) {
  if (!other.has_packets()) return false;
  race_point();
  const std::scoped_lock lock{other.mutex_};
  if (other.steal_queue_.empty()) return false;
  if (&other == this) {
    top_ = std::ranges::copy(steal_queue_.back(), stack_.data()).out;
    steal_queue_.pop_back();
  } else {
    top_ = std::ranges::copy(other.steal_queue_.front(), stack_.data()).out;
    other.steal_queue_.pop_front();
    ++tally_.steals;
  }
  other.packets_.store(other.steal_queue_.size(), std::memory_order_relaxed);
  return true;
}

bool WorkPool::steal(Deque& thief) {
  const auto own = static_cast<std::size_t>(&thief - deques_.data());
  for (std::size_t tried = 0; tried < deques_.size(); ++tried, ++thief.next_victim_) {
    if (thief.take_packet_from(deques_[(own + thief.next_victim_) % deques_.size()])) return true;
  }
  return false;
}

bool WorkPool::has_packets() const { return std::ranges::any_of(deques_, &Deque::has_packets); }

void WorkPool::clear() {
  for (Deque& deque : deques_) {
    deque.top_ = deque.stack_.data();
    deque.steal_queue_.clear();
    deque.packets_.store(0, std::memory_order_relaxed);
  }
}

}  // namespace tessera::internals
