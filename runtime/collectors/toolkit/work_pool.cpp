#include <tessera/regions/race_points.hpp>
#include <tessera/runtime/collectors/toolkit/work_pool.hpp>

namespace tessera {

void WorkPool::Lane::shelve(std::size_t first, std::size_t last) {
  if (first == last) return;
  std::vector<Entry> packet(stack_.data() + first, stack_.data() + last);
  top_ = std::copy(stack_.data() + last, top_, stack_.data() + first);
  const std::scoped_lock lock{mutex_};
  shelf_.push_back(std::move(packet));
  tally_.queue_bytes = std::max(tally_.queue_bytes, shelf_.size() * sizeof stack_ / 2);
  packets_.store(shelf_.size(), std::memory_order_relaxed);
}

// The owner takes its newest packet, to go on depth first. A thief takes the oldest, which is
// likely to lead to the most work.
bool WorkPool::Lane::take_packet_from(Lane& other) {
  if (!other.has_packets()) return false;
  race_point();
  const std::scoped_lock lock{other.mutex_};
  if (other.shelf_.empty()) return false;
  if (&other == this) {
    top_ = std::ranges::copy(shelf_.back(), stack_.data()).out;
    shelf_.pop_back();
  } else {
    top_ = std::ranges::copy(other.shelf_.front(), stack_.data()).out;
    other.shelf_.pop_front();
    ++tally_.steals;
  }
  other.packets_.store(other.shelf_.size(), std::memory_order_relaxed);
  return true;
}

bool WorkPool::steal(Lane& thief) {
  const auto own = static_cast<std::size_t>(&thief - lanes_.data());
  for (std::size_t tried = 0; tried < lanes_.size(); ++tried, ++thief.next_victim_) {
    if (thief.take_packet_from(lanes_[(own + thief.next_victim_) % lanes_.size()])) return true;
  }
  return false;
}

bool WorkPool::has_packets() const { return std::ranges::any_of(lanes_, &Lane::has_packets); }

void WorkPool::clear() {
  for (Lane& lane : lanes_) {
    lane.top_ = lane.stack_.data();
    lane.shelf_.clear();
    lane.packets_.store(0, std::memory_order_relaxed);
  }
}

}  // namespace tessera
