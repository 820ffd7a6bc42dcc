#include <tessera/regions/race_points.hpp>
#include <tessera/runtime/collectors/concurrent/from_space.hpp>

namespace tessera::internals::concurrent {
namespace {

void guard_object(Address object, bool is_guarded) {
  LoadBarrier::guard({object, object + 1}, is_guarded);
}

}  // namespace

void FromSpace::add(RegionIndex region, Origin origin) {
  set_.add(region, origin);
  LoadBarrier::guard(geometry_.bounds(region), true);
}

void FromSpace::add_young_so_far() {
  const std::vector<RegionIndex> eden = generations_.eden().regions_so_far();
  eden_regions_ = eden.size();
  early_regions_ = eden.size() / 2;
  for (std::size_t i = 0; i < eden.size(); ++i)
    add(eden[i], i < early_regions_ ? Origin::early_eden : Origin::young);
  for (const RegionIndex region : generations_.survivor_space().regions_so_far())
    add(region, Origin::young);
}

// A slot that comes to refer to a candidate after this review is in the slot log.
void FromSpace::add_candidates(bool is_marking) {
  candidates_ = generations_.review_humongous();
  for (const RegionIndex region : candidates_) {
    const Address object = geometry_.first_object(region);
    if (!is_marking) set_candidate_at(region, object);
    guard_object(object, true);
  }
  is_marking_ = is_marking;
}

void FromSpace::set_candidate_at(RegionIndex first, Address candidate) {
  const std::size_t count = geometry_.regions_for(regions_[first].objects.size());
  for (RegionIndex i = first; i < first + count; ++i) candidate_at_[i] = pack(candidate);
}

bool FromSpace::is_reached(Address candidate) const {
  return !generations_.remembered().referrers(candidate).is_blank();
}

bool FromSpace::put_off(Address slot) {
  const Address array = unpack(candidate_at_.of(slot));
  if (array == 0 || is_reached(array)) return false;
  std::atomic<bool>& has_slots_put_off = flags_.of(array).has_slots_put_off;
  if (!has_slots_put_off.load(std::memory_order_relaxed)) has_slots_put_off.store(true);
  return true;
}

// Each round reads all such slots again, so the last one takes every array for reached.
bool FromSpace::has_reached_put_off() {
  constexpr unsigned kLastRound = 3;
  const auto is_waiting = [&](RegionIndex i) { return flags_[i].has_slots_put_off.load(); };
  const auto is_due = [&](RegionIndex i) {
    return is_waiting(i) && is_reached(geometry_.first_object(i));
  };
  if (std::ranges::none_of(candidates_, is_due)) return false;
  ++rounds_;
  for (const RegionIndex region : candidates_) {
    if (flags_[region].has_slots_put_off.exchange(false) && rounds_ >= kLastRound)
      generations_.remembered().on_root(geometry_.first_object(region));
  }
  return true;
}

void FromSpace::complete(const Pause& /*pause*/, bool takes_young,
                         std::span<const RegionIndex> old) {
  if (takes_young) {
    const std::vector<RegionIndex> eden = generations_.eden().take_regions();
    for (const RegionIndex region : std::span{eden}.subspan(eden_regions_))
      add(region, Origin::young);
    generations_.survivor_space().take_regions();
  }
  for (const RegionIndex region : old) {
    add(region, Origin::old);
    generations_.states().add_to_collection_set(region);
  }
  has_old_ = !old.empty();
  rounds_ = 0;
  unfreed_.store(set_.regions().size(), std::memory_order_relaxed);
  gate_.emplace();
}

// The object is old from here on, so its slots become unlogged before any thread can store to them.
// Whole entries are set, so a neighbour's barrier never writes back one that lacks these bits.
// The swap of the header publishes them.
bool FromSpace::self_forward(Address object, Header& header) {
  retain(geometry_.index_of(object));
  if (!header.layout().is_leaf) {
    toolkit_.barrier.log_tables.active().set_unlogged_atomically(
        {object, object + size_of(object, header.layout())});
  }
  race_point("self-forward");
  if (!std::atomic_ref{header_at(object)}.compare_exchange_strong(header, header.self_forwarded()))
    return false;
  toolkit_.self_forwarded.mark(object);
  return true;
}

void FromSpace::retain(RegionIndex region) {
  std::atomic<bool>& is_retained = flags_[region].is_retained;
  if (is_retained.load(std::memory_order_relaxed) || is_retained.exchange(true)) return;
  const std::scoped_lock lock{mutex_};
  retained_.push_back(region);
}

void FromSpace::note_revived(Address object) {
  flags_.of(object).has_revived.store(true, std::memory_order_relaxed);
  toolkit_.revived.mark(object);
}

// The header is read with sequential consistency, as it is claimed: see WaitingEphemerons. That
// also shows whatever `note_revived` wrote before the claim.
Reach FromSpace::reach(Address object) const {
  if (!holds(object)) return Reach::strong;
  if (!std::atomic_ref{header_at(object)}.load().is_forwarded()) return Reach::none;
  const bool is_revived = flags_.of(object).has_revived.load(std::memory_order_relaxed) &&
                          toolkit_.revived.is_marked(object);
  return is_revived ? Reach::through_finalizer : Reach::strong;
}

void FromSpace::settle(const Pause& pause, Marker& marker) {
  RegionStates& states = generations_.states();
  for (const auto& [region, islands] : regions_.islands().all()) {
    if (!set_.has_region(region)) continue;
    for (const Range island : islands) toolkit_.self_forwarded.mark(island.begin);
    if (!flags_[region].is_retained) states.clear_log_bits(region);
  }
  for (const RegionIndex region : std::exchange(retained_, {})) states.promote(region);
  generations_.absorb_islands(pause, [&](RegionIndex i) { return is_leaving(i); });

  // Beside marking, a dead candidate must leave the trace, which takes a pause.
  for (const RegionIndex region : is_marking_ ? candidates_ : std::span<RegionIndex>{}) {
    const Address object = geometry_.first_object(region);
    if (is_reached(object) || header_at(object).layout().is_array_with_slots()) continue;
    marker.forget(pause, region);
    dead_humongous_.push_back(region);
  }
}

void FromSpace::unguard() {
  gate_.reset();
  for (const RegionIndex region : set_.regions().first(unfreed_regions()))
    LoadBarrier::guard(geometry_.bounds(region), false);
  for (const RegionIndex region : std::exchange(candidates_, {})) {
    const Address object = geometry_.first_object(region);
    if (!is_marking_ && !is_reached(object)) dead_humongous_.push_back(region);
    guard_object(object, false);
    set_candidate_at(region, 0);
    flags_[region].has_slots_put_off = false;
  }
}

bool FromSpace::free_some() {
  constexpr std::size_t kRegionsAtOnce = 16;
  if (std::exchange(has_old_, false) || !dead_humongous_.empty()) {
    outcome_.humongous_regions_freed = generations_.free_humongous(
        std::exchange(dead_humongous_, {}), [&](RegionIndex i) { return is_leaving(i); });
    return true;
  }
  const std::size_t left = less_by(unfreed_regions(), kRegionsAtOnce);
  for (const RegionIndex region : set_.regions().first(unfreed_regions()).subspan(left))
    free(region);
  unfreed_.store(left, std::memory_order_relaxed);
  if (left != 0) return true;
  set_.clear();
  early_regions_ = 0;
  regions_.identities().take_discarded();
  return false;
}

void FromSpace::free(RegionIndex region) {
  const bool is_old = set_.origins().of(geometry_.start_of(region)) == Origin::old;
  if (!is_old) outcome_.young_bytes += regions_[region].objects.size();
  Flags& flags = flags_[region];
  if (flags.has_revived.exchange(false)) toolkit_.revived.clear(geometry_.bounds(region));
  if (flags.is_retained || !regions_.islands().in(region).empty()) repair(region);
  if (flags.is_retained.exchange(false)) return;
  generations_.states().release_evacuated(region);
  if (is_old) ++outcome_.old_regions_freed;
}

// The program is using these objects. In a retained region, fillers cover what lies between them.
void FromSpace::repair(RegionIndex region) {
  const MarkBitmap& stays = toolkit_.self_forwarded;
  regions_.identities().keep_only(region, [&](Address object) { return stays.is_marked(object); });
  const bool is_retained = flags_[region].is_retained;
  Address end = geometry_.first_object(region);
  stays.for_each_marked(geometry_.bounds(region), [&](Address object) {
    if (is_retained) fill_gap({end, object});
    update_header(object, [](Header header) { return header.restored(); });
    end = object + size_of(object);
  });
  if (is_retained) regions_[region].objects.end = end;
  stays.clear(geometry_.bounds(region));
}

}  // namespace tessera::internals::concurrent
