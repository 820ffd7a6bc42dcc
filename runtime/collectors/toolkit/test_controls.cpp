#include <tessera/runtime/collectors/toolkit/test_controls.hpp>

namespace tessera {

void TestControls::fail_copies(std::int64_t first, std::int64_t count) {
  fault_count_.store(count);
  copies_to_last_fault_.store(first - 1 + count);
}

bool TestControls::next_copy_fails() {
  const std::int64_t left = copies_to_last_fault_.fetch_sub(1);
  return left > 0 && left <= fault_count_.load();
}

void TestControls::hold_at(std::optional<CyclePoint> point) {
  const std::scoped_lock lock{mutex_};
  hold_ = point;
  has_hold_.store(point.has_value());
  changed_.notify_all();
}

void TestControls::wait_until_held() {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [&] { return waiting_at_ == hold_; });
}

void TestControls::pass(CyclePoint point) {
  std::unique_lock lock{mutex_};
  waiting_at_ = point;
  changed_.notify_all();
  changed_.wait(lock, [&] { return hold_ != point; });
  waiting_at_.reset();
  changed_.notify_all();
}

}  // namespace tessera
