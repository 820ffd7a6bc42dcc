#include <cstring>

#include <tessera/barriers/cards/card_barrier.hpp>
#include <tessera/barriers/cards/card_marker.hpp>
#include <tessera/regions/object/object.hpp>
#include <tessera/regions/race_points.hpp>

namespace tessera::internals {
namespace {

constexpr std::size_t kCard = CardTables::kCardSize;
static_assert(kCard == MarkBitmap::kBlockSize);

// A cache line of cards. Refinement polls after each, and after walking this much of a region.
constexpr std::size_t kStripe = kCacheLine * kCard;

bool are_clean(std::span<const std::uint8_t> cards) {
  static constexpr std::array<std::uint8_t, kStripe / kCard> kAllClean{};
  return std::memcmp(cards.data(), kAllClean.data(), kAllClean.size()) == 0;
}

/// Moves a stripe's dirty cards from a table to a list.
void take_dirty(Range stripe, std::span<std::uint8_t> cards, std::vector<Address>& dirty) {
  if (are_clean(cards)) return;
  for (std::size_t first = 0; first < cards.size(); first += sizeof(std::uint64_t)) {
    std::uint64_t eight = 0;
    std::memcpy(&eight, &cards[first], sizeof eight);
    static_assert(std::endian::native == std::endian::little);
    for (; eight != 0; eight &= eight - 1)
      dirty.push_back(stripe.begin +
                      (first + static_cast<unsigned>(std::countr_zero(eight)) / 8) * kCard);
  }
  std::ranges::fill(cards, CardTables::kClean);
}

/// Fetches each card's memory, and the line before it, while earlier ones are scanned.
template <class Visit>
void for_each_card(std::span<const Address> cards, const MarkBitmap& starts, Visit visit) {
  constexpr std::size_t kAhead = 2;
  for (std::size_t i = 0; i < cards.size() + kAhead; ++i) {
    if (i < cards.size()) {
      starts.prefetch(cards[i]);
      for (Address at = cards[i] - kCacheLine; at < cards[i] + kCard; at += kCacheLine)
        __builtin_prefetch(pointer_to(at));
    }
    if (i >= kAhead) visit(cards[i - kAhead]);
  }
}

}  // namespace

CardBarrier::CardBarrier(const BarrierSetup& setup)
    : CoarseBarrier{setup},
      regions_{setup.regions},
      geometry_{regions_.geometry()},
      tables_{regions_.reserved(), regions_.table_backing()} {}

void CardBarrier::before_store(ThreadLog& /*log*/, Ref& slot, Ref value) {
  CardMarker::current()->before_store(slot, value);
}

std::size_t CardBarrier::pending_slots() const {
  return WriteBarrier::pending_slots() + refined_slots_.load(std::memory_order_relaxed) +
         kSlotsPerCard * deferred_cards();
}

void CardBarrier::discard_pending() {
  WriteBarrier::discard_pending();
  reset_counts();
}

void CardBarrier::reset_counts() {
  deferred_cards_.store(0, std::memory_order_relaxed);
  refined_slots_.store(0, std::memory_order_relaxed);
}

void CardBarrier::reset(Range regions) {
  tables_.clean(regions);
  CoarseBarrier::reset(regions);
}

template <class Visit>
[[gnu::flatten]] void CardBarrier::for_each_edge(Address card, RegionView<const Rank> ranks,
                                                 Visit visit) const {
  const Rank source = ranks.of(card);
  const auto visit_slot = [&](Address slot) {
    const Ref ref = load_ref(slot_at(slot));
    if (!is_object(ref)) return;
    const Rank rank = ranks.of(target_of(ref));
    if (rank < source || rank == Rank::humongous) visit(slot, target_of(ref), rank);
  };
  const auto scan = [&](Address object) {
    const Header header = load_header(object);
    if (header.layout().is_array_with_slots()) {
      const Range part = overlap(array_elements(object, header.layout()), {card, card + kCard});
      return for_each_slot(object, header, part, visit_slot);
    }
    for_each_field(object, header, header.layout(), [&](Address slot) {
      if (slot - card < kCard) visit_slot(slot);
    });
  };

  const Region& region = regions_.of(card);
  if (region.kind == RegionKind::humongous) return scan(region.objects.begin);
  const Address floor = region.objects.begin - kAlignment;
  if (card > floor) {
    if (const Address before = starts().marked_at_or_below(card - kAlignment, floor)) scan(before);
  }
  starts().for_each_marked({card, card + kCard}, scan);
}

WriteBarrier::Findings CardBarrier::find_slots(RememberedSets& sets, unsigned workers,
                                               const ForEach& for_each) {
  constexpr std::size_t kBytesPerWorker = 4_MiB;
  BufferQueue found;
  std::atomic<std::size_t> cards = 0;
  struct alignas(kCacheLine) Lists {
    BufferWriter slots;
    std::vector<Address> cards;
  };
  std::vector<Lists> lists;
  while (lists.size() < workers) lists.push_back({BufferWriter{found}, {}});
  const auto scan_region = [&](unsigned worker, RegionIndex region) {
    const RegionKind kind = regions_[region].kind;
    if (kind != RegionKind::old && kind != RegionKind::humongous) return;
    const Range bounds = geometry_.bounds(region);
    BufferWriter& writer = lists[worker].slots;
    std::vector<Address>& dirty = lists[worker].cards;
    dirty.clear();
    for (Address at = bounds.begin; at < bounds.end; at += kStripe) {
      const Range stripe{at, at + kStripe};
      take_dirty(stripe, tables_.primary(stripe), dirty);
      if (is_refining_) take_dirty(stripe, tables_.secondary(stripe), dirty);
    }
    if (dirty.empty()) return;
    cards.fetch_add(dirty.size(), std::memory_order_relaxed);
    if (kind == RegionKind::old) find_starts(region, std::ranges::max(dirty) + kCard);
    for_each_card(dirty, starts(), [&](Address card) {
      for_each_edge(card, sets.ranks(), [&](Address slot, Address target, Rank rank) {
        // Listing a known referrer again would soon overflow its target's list.
        if (rank != Rank::humongous || !sets.referrers(target).contains(slot))
          writer.add(pack(slot));
      });
    });
  };
  for_each("scan_cards", geometry_.count(), divide_up(kBytesPerWorker, geometry_.region_size()),
           scan_region);
  for (Lists& own : lists) own.slots.flush();
  is_refining_ = false;
  reset_counts();
  return {found.take_all(), cards};
}

CardBarrier::Refined CardBarrier::refine(RememberedSets& sets, std::size_t writer,
                                         const std::function<bool()>& poll) {
  Refined refined;
  is_refining_ = true;
  const Range heap = geometry_.range();
  for (Address at = heap.begin; at < heap.end;) {
    if (const RegionIndex region = geometry_.index_of(at); !regions_.is_touched(region)) {
      at = geometry_.bounds(region).end;
      continue;
    }
    const Range stripe{at, at + kStripe};
    const bool is_clean = are_clean(tables_.secondary(stripe));
    if (is_clean || refine_stripe(stripe, sets, writer, refined)) at = stripe.end;
    if ((!is_clean || at % (1024 * kStripe) == 0) && !poll()) return refined;
  }
  is_refining_ = false;
  deferred_cards_.store(refined.deferred, std::memory_order_relaxed);
  return refined;
}

/// False if the walk for object starts has not reached the stripe's end, and needs another call. A
/// dirty card has come through a handshake, which also published its region. But a card of an
/// island lies in a region that may still be free, and be taken at any time.
bool CardBarrier::refine_stripe(Range stripe, RememberedSets& sets, std::size_t writer,
                                Refined& refined) {
  race_point();
  const RegionIndex index = geometry_.index_of(stripe.begin);
  const std::scoped_lock lock{mutex_of(index)};
  const Region& region = regions_[index];
  const RegionKind kind = regions_.load_kind(index);
  bool can_scan = kind != RegionKind::old || known_to(index) >= stripe.end;
  if (!can_scan && !setup().mutators_allocate_old) {
    find_starts(index, std::max(known_to(index), region.objects.begin) + kStripe);
    if (known_to(index) < std::min(stripe.end, region.objects.end)) return false;
    can_scan = true;
  }
  dirty_cards_.clear();
  take_dirty(stripe, tables_.secondary(stripe), dirty_cards_);
  if (kind != RegionKind::old && kind != RegionKind::humongous) return true;
  for_each_card(dirty_cards_, starts(), [&](Address card) {
    ++refined.dirty;
    if (can_scan && refine_card(card, sets, writer)) return;
    ++refined.deferred;
    std::atomic_ref{tables_.primary({card, card + 1})[0]}.store(CardTables::kDirty,
                                                                std::memory_order_relaxed);
  });
  return true;
}

/// False if the card must be deferred. The next pause then finds its edges into batches too.
bool CardBarrier::refine_card(Address card, RememberedSets& sets, std::size_t writer) {
  struct Found {
    Address slot, target;
    Rank rank;
  };
  std::array<Found, kCard / sizeof(Ref)> edges;
  std::size_t count = 0;
  for_each_edge(card, sets.ranks(), [&](Address slot, Address target, Rank rank) {
    edges[count++] = {slot, target, rank};
  });
  const std::span found{edges.data(), count};
  if (!std::ranges::all_of(found, is_batch, &Found::rank)) return false;
  for (const Found& edge : found) sets.on_edge(writer, edge.slot, edge.target);
  if (count != 0) refined_slots_.fetch_add(count, std::memory_order_relaxed);
  return true;
}

}  // namespace tessera::internals
