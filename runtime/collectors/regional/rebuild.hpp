#pragma once

#include <tessera/runtime/collectors/regional/batched_generations.hpp>
#include <tessera/runtime/collectors/toolkit/marker.hpp>

namespace tessera::regional {

/// Scans the live old objects beside the mutators, to fill the remembered sets of the batches, and
/// clears the marks behind itself. A slot that changes meanwhile is logged, and the next young
/// pause remembers it.
class Rebuild {
 public:
  Rebuild(Toolkit& toolkit, BatchedGenerations& generations, std::size_t lanes);

  /// In the pause that ends marking, once the batches are chosen.
  void begin(const Marker& marker);

  /// Works until no work is to be had. False if `stop` ended it first.
  bool work(std::size_t lane, const Marker::Stop& stop, WorkPool::WhenIdle when_idle);

  /// Pairs with the release in Worker::process, which publishes the cleared marks.
  bool is_complete() const { return pieces_left_.load(std::memory_order_acquire) == 0; }
  double progress() const;
  WorkPool::Lane& lane(std::size_t index) { return work_.lane(index); }
  void abandon() { work_.clear(); }

 private:
  class Worker;

  enum class Method : std::uint8_t {
    by_marks,  // the marked objects that start in a range of blocks
    by_walk,   // every object in a range: a region that filled during marking has no marks
    slots,
    clear_marks,
  };

  void add(WorkPool::Lane& lane, Method method, Range range);

  Toolkit& toolkit_;
  BatchedGenerations& generations_;
  WorkPool work_;
  std::size_t pieces_at_start_ = 0;
  std::atomic<std::size_t> pieces_left_ = 0;
};

}  // namespace tessera::regional
