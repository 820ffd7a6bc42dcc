#pragma once

#include <tessera/runtime/collectors/policy/batching.hpp>
#include <tessera/runtime/collectors/toolkit/young_collection.hpp>

namespace tessera::regional {

/// Generations, with the batches of old regions that wait for a mixed pause.
class BatchedGenerations : public Generations {
 public:
  BatchedGenerations(Toolkit& toolkit, std::size_t lanes)
      : Generations{toolkit, lanes}, regions_{toolkit.regions} {}

  /// In place of any that were waiting.
  void set_batches(std::vector<policy::Batch> batches);

  std::span<const policy::Batch> waiting_batches() const {
    return std::span{batches_}.subspan(next_batch_);
  }
  BufferQueue& slots_into_waiting_batch(std::size_t n) {
    return remembered().batch(next_batch_ + n);
  }

  /// Hands the next few to an evacuation.
  OldRegions take_batches(std::size_t count);

  /// Makes every young region old where it stands, with no trace: its dead objects wait for the
  /// next marking. They are safe to walk, since all were reachable at some time after the last
  /// pause. Returns how long it took.
  Duration promote_in_place(const Team& team);

 private:
  const RegionTable& regions_;
  std::vector<policy::Batch> batches_;
  std::size_t next_batch_ = 0;
};

}  // namespace tessera::regional
