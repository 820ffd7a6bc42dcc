#include <tessera/runtime/collectors/toolkit/generations/remembered_slots.hpp>

namespace tessera::internals {

RememberedSlots::RememberedSlots(Toolkit& toolkit, RememberedSets& sets, const Team& team,
                                 OldRegions& old, bool may_be_undone)
    : toolkit_{toolkit},
      sets_{sets},
      old_{old},
      keeps_buffers_{may_be_undone || !old.doubtful_arrays.empty()},
      buffers_{toolkit.barrier.slots().take_all()} {
  WriteBarrier::Findings found = toolkit.barrier.find_slots(
      sets, team.size(), [&](auto phase, auto count, auto grain, const auto& work) {
        scanning_cards_ += team.for_each(phase, count, work, grain);
      });
  team.pause().record().scanned_cards += found.cards;
  std::ranges::move(found.slots, std::back_inserter(buffers_));
  young_buffers_ = buffers_.size();
  std::ranges::move(std::exchange(old.slots, {}), std::back_inserter(buffers_));

  if (!waiting_arrays_.empty()) rounds_.emplace(toolkit.geometry);
  for (const RegionIndex array : waiting_arrays_) set_round(array, kWaiting);
}

void RememberedSlots::set_round(RegionIndex array, Round round) {
  const std::size_t count = toolkit_.geometry.regions_for(toolkit_.regions[array].objects.size());
  for (RegionIndex region = array; region < array + count; ++region) (*rounds_)[region] = round;
}

template <class IsDue>
void RememberedSlots::visit_buffer(YoungEvacuation::Worker& worker, std::size_t index,
                                   IsDue is_due) {
  constexpr std::size_t kAhead = 16;
  const std::span<const Word> slots = buffers_[index]->entries();
  const RegionView<const Rank> ranks = sets_.ranks();
  const bool is_from_log = index < log_buffers_;
  // The prefetches stand in the loop itself, since GCC may drop a call that has no other effect.
  for (std::size_t i = 0; i < slots.size() + kAhead; ++i) {
    if (i < slots.size()) {
      const Ref& coming = slot_at(unpack(slots[i]));
      __builtin_prefetch(&coming);
      if (is_from_log) LogBits::prefetch(coming);
    }
    if (i < kAhead) continue;
    const Address slot = unpack(slots[i - kAhead]);
    if (!is_due(slot)) continue;
    if (is_from_log) LogBits::set_unlogged(slot_at(slot));
    // A slot may be listed twice, and then the first visit may have pointed it to a young copy.
    const Ref ref = load_ref(slot_at(slot));
    if (is_object(ref) && ranks.of(target_of(ref)) != Rank::young) worker.visit_outside(slot, ref);
  }
}

void RememberedSlots::visit(YoungEvacuation::Worker& worker, std::size_t piece,
                            const CollectionSet& collection_set) {
  const auto is_due = [&](Address slot) { return rounds_->of(slot) == round_; };
  if (round_ != 0) {
    const auto is_listed_due = [&](Word slot) { return is_due(unpack(slot)); };
    if (std::ranges::any_of(buffers_[piece]->entries(), is_listed_due))
      visit_buffer(worker, piece, is_due);
    return;
  }
  if (piece < old_.unscanned.size()) {
    const auto start = Clock::now();
    for_each_slot_of_each(toolkit_.regions[old_.unscanned[piece]].objects,
                          [&](Address slot) { worker.visit_outside(slot, slot_at(slot)); });
    walking_.fetch_add((Clock::now() - start).count(), std::memory_order_relaxed);
    return;
  }
  // If its object is being evacuated too, a slot is seen when that is copied, if ever.
  const auto stays = [origins = collection_set.origins()](Address slot) {
    return origins.of(slot) == Origin::outside;
  };
  const std::size_t index = piece - old_.unscanned.size();
  if (rounds_) {
    visit_buffer(worker, index, [&](Address slot) { return stays(slot) && is_due(slot); });
  } else {
    visit_buffer(worker, index, stays);
  }
  (index < young_buffers_ ? young_slots_ : old_slots_)
      .fetch_add(buffers_[index]->size, std::memory_order_relaxed);
  if (!keeps_buffers_) buffers_[index].reset();
}

// Each round reads all the buffers again, so the last one takes every array for reached.
std::size_t RememberedSlots::pieces_for_reached_arrays() {
  constexpr Round kLastRound = 3;
  const auto is_reached = [&](RegionIndex array) {
    const Address object = toolkit_.geometry.first_object(array);
    return sets_.referrers(object).has_any(object);
  };
  if (std::ranges::none_of(waiting_arrays_, is_reached)) return 0;
  ++round_;
  std::erase_if(waiting_arrays_, [&](RegionIndex array) {
    if (round_ < kLastRound && !is_reached(array)) return false;
    set_round(array, round_);
    return true;
  });
  return buffers_.size();
}

void RememberedSlots::put_back() {
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    if (i < young_buffers_) {
      toolkit_.barrier.slots().push(std::move(buffers_[i]));
    } else {
      old_.slots.push_back(std::move(buffers_[i]));
    }
  }
}

EvacuationTotals RememberedSlots::add_to(EvacuationTotals totals) const {
  totals.walking = Duration{walking_};
  totals.seeding -= totals.walking;
  totals.batch_slots = old_slots_;
  totals.scanning_cards = scanning_cards_;
  return totals;
}

}  // namespace tessera::internals
