#pragma once

#include <deque>

#include <tessera/barriers/log_buffer.hpp>
#include <tessera/barriers/remembered/humongous_referrers.hpp>
#include <tessera/barriers/remembered/rank.hpp>
#include <tessera/regions/region.hpp>

namespace tessera::internals {

/// The old slots that point into the young generation, to humongous objects, into the regions on
/// probation, and into each batch of old regions chosen for evacuation. Threads that add slots at
/// the same time use different writers.
class RememberedSets {
 public:
  /// Says which edges the sets need to hear of. A hot loop holds it by value.
  struct Filter {
    RegionView<const Rank> ranks;

    bool tracks(Address target) const { return ranks.of(target) != Rank::untracked; }

    /// Of all the places for a copy, only a young one is tracked, and only from an old slot.
    bool tracks_copy(Address slot, Address copy) const {
      return ranks.of(copy) == Rank::young && ranks.of(slot) != Rank::young;
    }
  };

  /// The young generation's set is the slot log itself.
  RememberedSets(const RegionGeometry& geometry, RegionView<const Rank> ranks,
                 BufferQueue& young_slots, std::size_t writers)
      : ranks_{ranks}, referrers_{geometry}, young_slots_{young_slots} {
    while (writers_.size() < writers)
      writers_.push_back({BufferWriter{young_slots}, BufferWriter{probation_}, {}});
  }

  RegionView<const Rank> ranks() const { return ranks_; }
  Filter filter() const { return {ranks_}; }
  HumongousReferrers& referrers(Address humongous) { return referrers_.of(humongous); }

  /// Notes a slot in the heap whose target is tracked.
  void on_edge(std::size_t writer, Address slot, Address target) {
    on_edge(writer, slot, ranks_.of(slot), target);
  }

  /// The same, for a slot that is about to have this rank.
  void on_edge(std::size_t writer, Address slot, Rank source, Address target) {
    const Rank rank = ranks_.of(target);
    if (source == Rank::young) {
      on_root(target);
    } else if (rank == Rank::young) {
      add_young(writer, slot);
    } else if (rank == Rank::humongous) {
      referrers(target).add(slot);
    } else if (rank < source) {
      Writer& own = writers_[writer];
      (rank == Rank::probation ? own.probation : own.batches[batch_of(rank)]).add(pack(slot));
    }
  }

  void add_young(std::size_t writer, Address slot) { writers_[writer].young.add(pack(slot)); }

  void on_root(Address target) {
    if (ranks_.of(target) == Rank::humongous) referrers(target).note_root_or_young_referrer();
  }

  /// Whether the next evacuation must see a root that refers here.
  bool needs_root(Address target) {
    const Rank rank = ranks_.of(target);
    if (rank != Rank::humongous) return rank == Rank::young;
    if (referrers(target).keep_root()) return true;
    if (!has_dropped_roots()) has_dropped_roots_.store(true, std::memory_order_relaxed);
    return false;
  }

  /// Whether there has ever been a root that refers to a humongous object and that pauses skip.
  bool has_dropped_roots() const { return has_dropped_roots_.load(std::memory_order_relaxed); }

  /// The rest is for pauses.
  void flush_young() {
    for (Writer& writer : writers_) writer.young.flush();
  }

  /// Drops the young set's slots that lie in regions which have just been freed.
  template <class IsStale>
  void purge_young(IsStale is_stale) {
    for (const auto& buffer : young_slots_.take_all()) {
      for (const Word slot : buffer->entries()) {
        if (!is_stale(unpack(slot))) writers_.front().young.add(slot);
      }
    }
    flush_young();
  }

  /// Replaces the batches' sets by `count` empty ones.
  void reset_batches(std::size_t count) {
    batches_ = std::deque<BufferQueue>(count);
    for (Writer& writer : writers_) {
      writer.batches.clear();
      for (BufferQueue& queue : batches_) writer.batches.emplace_back(queue);
    }
  }

  /// A batch's whole set, with nothing left in the writers.
  BufferQueue& batch(std::size_t index) {
    for (Writer& writer : writers_) writer.batches[index].flush();
    return batches_[index];
  }

  /// The same for the regions on probation. The length leaves out what the writers hold.
  BufferQueue& probation() {
    for (Writer& writer : writers_) writer.probation.flush();
    return probation_;
  }
  std::size_t probation_length() const { return probation_.length(); }

  std::size_t bytes_of_batches() const {
    std::size_t bytes = 0;
    for (const BufferQueue& queue : batches_) bytes += queue.bytes();
    return bytes;
  }

 private:
  struct alignas(kCacheLine) Writer {
    BufferWriter young;
    BufferWriter probation;
    std::vector<BufferWriter> batches;
  };

  RegionView<const Rank> ranks_;
  PerRegion<HumongousReferrers> referrers_;
  std::atomic<bool> has_dropped_roots_ = false;
  BufferQueue& young_slots_;
  BufferQueue probation_;
  std::deque<BufferQueue> batches_;
  std::vector<Writer> writers_;
};

}  // namespace tessera::internals
