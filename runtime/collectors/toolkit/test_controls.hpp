#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>

namespace tessera::internals {

/// Places in a marking cycle, outside any pause, where a test can hold it.
enum class CyclePoint : std::uint8_t {
  before_marking,
  before_remark,
  before_clearing,
  before_rebuild
};

/// Stages of an evacuation beside the program, at whose start a test can hold it.
enum class EvacuationPoint : std::uint8_t { none, copying, reviving, clearing, freeing };

/// Lets tests and experiments steer a collector into its rare paths.
class TestControls {
 public:
  /// Counting from 1, and from now, `count` copies fail, starting with the `first`.
  void fail_copies(std::int64_t first, std::int64_t count = 1) {
    fault_count_.store(count);
    copies_to_last_fault_.store(first - 1 + count);
  }

  bool has_copy_faults() const { return copies_to_last_fault_.load() > 0; }

  bool next_copy_fails() {
    const std::int64_t left = copies_to_last_fault_.fetch_sub(1);
    return left > 0 && left <= fault_count_.load();
  }

  /// Counting likewise, an evacuation overruns its deadline at this copy. Until then every
  /// evacuation that could be undone has a deadline, even one that the program has requested.
  void overrun_at_copy(std::int64_t nth) { copies_to_overrun_.store(nth); }
  bool has_overrun_coming() const { return copies_to_overrun_.load() > 0; }
  bool next_copy_overruns() { return copies_to_overrun_.fetch_sub(1) == 1; }

  /// While this is on, young pauses promote the whole young generation where it stands.
  void force_promotion_in_place(bool on) { promote_in_place_.store(on); }
  bool forces_promotion_in_place() const { return promote_in_place_.load(); }

  /// While this is on, such regions go on probation, and a young pause between cycles starts a
  /// minor one if there are any.
  void force_minor_cycles(bool on) { minor_cycles_.store(on); }
  bool forces_minor_cycles() const { return minor_cycles_.load(); }

  /// Like the option `pause_workers`, from the next pause on. Zero ends it.
  void force_workers(unsigned count) { workers_.store(count); }
  unsigned forced_workers() const { return workers_.load(); }

  /// From the next pause on, cards are refined every millisecond.
  void refine_often() { refines_often_.store(true); }
  bool refines_often() const { return refines_often_.load(); }

  /// Only a thread that has to wait for an evacuation takes it past this point, and a request for a
  /// young collection returns when it gets there. If one is held already, that request moves it on.
  void hold_evacuation_at(EvacuationPoint point) { evacuation_hold_.store(point); }
  EvacuationPoint evacuation_hold() const { return evacuation_hold_.load(); }

  /// The cycle will wait at `point`. If it waits elsewhere, it goes on. A heap that fills up while
  /// a hold is set abandons the cycle for a full collection.
  void hold_at(std::optional<CyclePoint> point) {
    const std::scoped_lock lock{mutex_};
    hold_ = point;
    has_hold_.store(point.has_value());
    changed_.notify_all();
  }

  void release() { hold_at(std::nullopt); }
  bool has_hold() const { return has_hold_.load(); }

  /// A mutator calls this inside `blocking`.
  void wait_until_held() {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [&] { return waiting_at_ == hold_; });
  }

  /// For the cycle's thread, which must be safe.
  void pass(CyclePoint point) {
    std::unique_lock lock{mutex_};
    waiting_at_ = point;
    changed_.notify_all();
    changed_.wait(lock, [&] { return hold_ != point; });
    waiting_at_.reset();
    changed_.notify_all();
  }

 private:
  std::atomic<std::int64_t> copies_to_last_fault_ = 0;
  std::atomic<std::int64_t> fault_count_ = 0;
  std::atomic<std::int64_t> copies_to_overrun_ = 0;
  std::atomic<bool> promote_in_place_ = false;
  std::atomic<bool> minor_cycles_ = false;
  std::atomic<unsigned> workers_ = 0;
  std::atomic<bool> refines_often_ = false;
  std::atomic<bool> has_hold_ = false;
  std::atomic<EvacuationPoint> evacuation_hold_ = EvacuationPoint::none;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<CyclePoint> hold_;
  std::optional<CyclePoint> waiting_at_;
};

}  // namespace tessera::internals
