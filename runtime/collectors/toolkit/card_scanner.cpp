#include <tessera/regions/object.hpp>
#include <tessera/regions/race_points.hpp>
#include <tessera/runtime/collectors/toolkit/card_scanner.hpp>

namespace tessera {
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

CardScanner::CardScanner(Toolkit& toolkit, CardTables& tables, RememberedSets& remembered)
    : toolkit_{toolkit},
      tables_{tables},
      remembered_{remembered},
      starts_{toolkit.regions.reserved(), toolkit.regions.table_backing()},
      known_to_{toolkit.geometry} {}

template <class Visit>
[[gnu::flatten]] void CardScanner::for_each_edge(Address card, Visit visit) const {
  const RegionView<const Rank> ranks = remembered_.ranks().view();
  const Rank source = ranks.of(card);
  const auto visit_slot = [&](Address slot) {
    const Ref ref = load_ref(slot_at(slot));
    if (!is_object(ref)) return;
    const Rank rank = ranks.of(target_of(ref));
    if (rank < source || rank == Rank::humongous) visit(slot, target_of(ref), rank);
  };
  const auto scan = [&](Address object) {
    const Header header = load_header(object);
    if (header.layout().shape == Shape::reference_array) {
      const Range slots = array_slots(object);
      return for_each_slot({std::max(slots.begin, card), std::min(slots.end, card + kCard)},
                           visit_slot);
    }
    for_each_field(object, header, header.layout(), [&](Address slot) {
      if (slot - card < kCard) visit_slot(slot);
    });
  };

  const Region& region = toolkit_.regions.of(card);
  if (region.kind == RegionKind::humongous) return scan(region.objects.begin);
  const Address floor = region.objects.begin - kAlignment;
  if (card > floor) {
    if (const Address before = starts_.marked_at_or_below(card - kAlignment, floor)) scan(before);
  }
  starts_.for_each_marked({card, card + kCard}, scan);
}

CardScanner::Findings CardScanner::take_slots(const Team& team) {
  constexpr std::size_t kBytesPerWorker = 4_MiB;
  BufferQueue found;
  std::atomic<std::size_t> cards = 0;
  struct alignas(kCacheLine) Lists {
    BufferWriter slots;
    std::vector<Address> cards;
  };
  std::vector<Lists> lists;
  while (lists.size() < team.size()) lists.push_back({BufferWriter{found}, {}});

  const auto scan_region = [&](unsigned worker, RegionIndex region) {
    const RegionKind kind = toolkit_.regions[region].kind;
    if (kind != RegionKind::old && kind != RegionKind::humongous) return;
    const Range bounds = toolkit_.geometry.bounds(region);
    BufferWriter& writer = lists[worker].slots;
    std::vector<Address>& dirty = lists[worker].cards;
    dirty.clear();
    for (Address at = bounds.begin; at < bounds.end; at += kStripe) {
      const Range stripe{at, at + kStripe};
      take_dirty(stripe, tables_.primary(stripe), dirty);
      if (is_sweeping_) take_dirty(stripe, tables_.secondary(stripe), dirty);
    }
    if (dirty.empty()) return;
    cards.fetch_add(dirty.size(), std::memory_order_relaxed);
    if (kind == RegionKind::old) find_starts(region, std::ranges::max(dirty) + kCard);
    for_each_card(dirty, starts_, [&](Address card) {
      for_each_edge(card, [&](Address slot, Address target, Rank rank) {
        // Listing a known referrer again would soon make its target seem popular.
        if (rank != Rank::humongous || !remembered_.referrers(target).contains(slot))
          writer.add(pack(slot));
      });
    });
  };
  const Duration elapsed =
      team.for_each("scan_cards", toolkit_.geometry.count(), scan_region,
                    divide_up(kBytesPerWorker, toolkit_.geometry.region_size()));
  for (Lists& own : lists) own.slots.flush();
  is_sweeping_ = false;
  team.pause().record().scanned_cards += cards;
  toolkit_.world.logs().reset_cards();
  return {found.take_all(), elapsed};
}

CardScanner::Sweep CardScanner::refine(std::size_t lane, const std::function<bool()>& poll) {
  Sweep sweep;
  is_sweeping_ = true;
  const Range heap = toolkit_.geometry.range();
  for (Address at = heap.begin; at < heap.end;) {
    if (const RegionIndex region = toolkit_.geometry.index_of(at);
        !toolkit_.regions.is_touched(region)) {
      at = toolkit_.geometry.bounds(region).end;
      continue;
    }
    const Range stripe{at, at + kStripe};
    const bool is_clean = are_clean(tables_.secondary(stripe));
    if (is_clean || refine_some(stripe, lane, sweep)) at = stripe.end;
    if ((!is_clean || at % (1024 * kStripe) == 0) && !poll()) return sweep;
  }
  is_sweeping_ = false;
  return sweep;
}

/// False if it only got nearer to the stripe's starts. A dirty card has come through a handshake,
/// which also published its region. But a card of an island lies in a region that may
/// still be free, and be taken at any time.
bool CardScanner::refine_some(Range stripe, std::size_t lane, Sweep& sweep) {
  race_point();
  const std::scoped_lock lock{mutex_};
  const RegionIndex index = toolkit_.geometry.index_of(stripe.begin);
  const Region& region = toolkit_.regions[index];
  const RegionKind kind = toolkit_.regions.load_kind(index);
  bool can_scan = kind != RegionKind::old || known_to_[index] >= stripe.end;
  // A mutator that is making an old array has not written its header yet, so no walk is safe.
  if (!can_scan && toolkit_.options.pretenure_size == 0) {
    find_starts(index, std::max(known_to_[index], region.objects.begin) + kStripe);
    if (known_to_[index] < std::min(stripe.end, region.objects.end)) return false;
    can_scan = true;
  }

  swept_.clear();
  take_dirty(stripe, tables_.secondary(stripe), swept_);
  if (kind != RegionKind::old && kind != RegionKind::humongous) return true;
  for_each_card(swept_, starts_, [&](Address card) {
    ++sweep.dirty;
    if (can_scan && refine_card(card, lane)) return;
    ++sweep.kept;
    std::atomic_ref{tables_.primary({card, card + 1})[0]}.store(CardTables::kDirty,
                                                                std::memory_order_relaxed);
  });
  return true;
}

/// False if the card must be kept. The next pause then finds its edges into batches too.
bool CardScanner::refine_card(Address card, std::size_t lane) {
  struct Found {
    Address slot, target;
    Rank rank;
  };
  std::array<Found, kCard / sizeof(Ref)> edges;
  std::size_t count = 0;
  for_each_edge(card, [&](Address slot, Address target, Rank rank) {
    edges[count++] = {slot, target, rank};
  });
  const std::span found{edges.data(), count};
  if (!std::ranges::all_of(found, is_batch, &Found::rank)) return false;
  for (const Found& edge : found) remembered_.on_edge(lane, edge.slot, edge.target, edge.rank);
  if (count != 0) toolkit_.world.logs().refined_slots.fetch_add(count, std::memory_order_relaxed);
  return true;
}

void CardScanner::reset(Range regions) {
  tables_.clean(regions);
  for (Address at = regions.begin; at < regions.end; at += toolkit_.geometry.region_size())
    known_to_.of(at) = 0;
}

void CardScanner::adopt_marks(RegionIndex region) {
  const std::scoped_lock lock{mutex_};
  const Range bounds = toolkit_.geometry.bounds(region);
  std::copy_n(&toolkit_.marks.word(bounds.begin), bounds.size() / kCard,
              &starts_.word(bounds.begin));
  known_to_[region] = bounds.end;
}

void CardScanner::find_starts(RegionIndex region, Address end) {
  const Range objects = toolkit_.regions[region].objects;
  Address object = known_to_[region];
  if (object == 0) {
    starts_.clear(toolkit_.geometry.bounds(region));
    object = objects.begin;
  }
  for (; object < std::min(end, objects.end); object += size_of(object)) {
    __builtin_prefetch(pointer_to(object + 1_KiB));
    starts_.word(object) |= MarkBitmap::bit(object);
  }
  known_to_[region] = object;
}

}  // namespace tessera
