#pragma once

#include <tessera/runtime/collectors/toolkit/batches/batched_generations.hpp>
#include <tessera/runtime/collectors/toolkit/concurrent/marking_cycle.hpp>
#include <tessera/runtime/collectors/toolkit/marker.hpp>

namespace tessera::internals {

/// Scans the live old objects and the settled roots beside the mutators, to fill the remembered
/// sets of the batches, and clears the marks behind itself. A slot that changes meanwhile is
/// logged, and the next young pause remembers it.
class Rebuild final : public FollowUp {
 public:
  Rebuild(const RegionTable& regions, const MarkBitmap& marks, BatchedGenerations& generations,
          SettledRoots roots, std::size_t workers)
      : regions_{regions},
        marks_{marks},
        generations_{generations},
        roots_{roots},
        work_{workers} {}

  /// Once the batches are chosen.
  void begin(const Pause& pause, const Marker& marker);

  bool work(std::size_t worker, const WorkPool::Stop& stop, WorkPool::WhenIdle when_idle) override;
  WorkPool& pool() override { return work_; }
  double progress() const override;

  /// Pairs with the release in Worker::process, which publishes the cleared marks.
  bool is_complete() const override {
    return pieces_left_.load(std::memory_order_acquire) == 0 && !roots_.is_scanning();
  }

 private:
  class Worker;

  enum class Method : std::uint8_t {
    by_marks,  // the marked objects that start in a range of blocks
    by_walk,   // every object in a range: a region that filled during marking has no marks
    slots,
    records,  // the slots of an array of records
    clear_marks,
  };

  void add(WorkPool::Deque& deque, Method method, Range range);
  void add(WorkPool::Deque& deque, Task piece);

  const RegionTable& regions_;
  const MarkBitmap& marks_;
  BatchedGenerations& generations_;
  SettledRoots roots_;
  WorkPool work_;
  std::size_t pieces_at_start_ = 0;
  std::atomic<std::size_t> pieces_left_ = 0;
};

}  // namespace tessera::internals
