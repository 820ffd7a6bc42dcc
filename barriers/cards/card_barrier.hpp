#pragma once

#include <tessera/barriers/cards/card_tables.hpp>
#include <tessera/barriers/coarse_barrier.hpp>
#include <tessera/barriers/remembered/remembered_sets.hpp>

namespace tessera::internals {

/// Card marking. Stores dirty cards through their thread's CardMarker. This class turns the dirty
/// cards into slots, so that the rest of a collector is the same under any barrier.
class CardBarrier final : public CoarseBarrier {
 public:
  /// Scanning a card takes about as long as visiting this many slots.
  static constexpr std::size_t kSlotsPerCard = 16;

  explicit CardBarrier(const BarrierSetup& setup);

  void before_store(ThreadLog& log, Ref& slot, Ref value) override;
  const CardTables* inline_cards() const override { return &tables_; }
  std::size_t pending_slots() const override;
  bool counts_every_store() const override { return false; }
  Findings find_slots(RememberedSets& sets, unsigned workers, const ForEach& for_each) override;
  bool has_noted(Address slot) const override { return tables_.is_dirty(slot); }
  void discard_pending() override;
  void reset(Range regions) override;

  /// Every store can add to the SATB queue, so stores alone can make a backlog.
  bool needs_collector() const override {
    return is_long() || (satb != nullptr && satb->has_backlog());
  }

  struct Refined {
    std::size_t dirty = 0;
    std::size_t deferred = 0;
  };

  /// Starts refinement, which runs beside the mutators.
  void swap_tables() { tables_.swap(); }

  /// Once all threads have followed the swap, this cleans the table that
  /// they have left. An edge into a batch is remembered through `writer`, and a card with any other
  /// tracked target is deferred to the next pause. If `poll` is false, that ends the work.
  Refined refine(RememberedSets& sets, std::size_t writer, const std::function<bool()>& poll);
  std::size_t deferred_cards() const { return deferred_cards_.load(std::memory_order_relaxed); }

 private:
  bool refine_stripe(Range stripe, RememberedSets& sets, std::size_t writer, Refined& refined);
  bool refine_card(Address card, RememberedSets& sets, std::size_t writer);
  void reset_counts();

  template <class Visit>
  void for_each_edge(Address card, RegionView<const Rank> ranks, Visit visit) const;

  RegionTable& regions_;
  const RegionGeometry geometry_;
  CardTables tables_;
  bool is_refining_ = false;  // If it is not, the secondary table is clean.
  std::vector<Address> dirty_cards_;

  // What refinement has left for the next pause: cards, and slots in the sets of the batches.
  std::atomic<std::size_t> deferred_cards_ = 0;
  std::atomic<std::size_t> refined_slots_ = 0;
};

}  // namespace tessera::internals
