#include <tessera/runtime/collectors/concurrent/tracer.hpp>
#include <tessera/runtime/collectors/toolkit/evacuation/sieve.hpp>

namespace tessera::internals::concurrent {
namespace {

constexpr Word kArrayChunk = 1;
constexpr Word kStretch = 3;
constexpr std::size_t kWalkingStep = 16_KiB;
constexpr Word kNear = pack(256);

Task stretch_task(Range objects) {
  return {pack(objects.begin), static_cast<Word>(objects.size()) | kStretch};
}

}  // namespace

Tracer::Tracer(TraceState& shared, std::size_t index, std::size_t writer)
    : origins_{shared.from.collection_set().origins()},
      ranks_{shared.generations.states().ranks()},
      deque_{shared.work.deque(index)},
      shared_{shared},
      copier_{shared, std::numeric_limits<std::size_t>::max()},
      remembered_{shared.generations.remembered()},
      writer_{writer},
      active_{shared.toolkit.barrier.log_tables.active()},
      standby_{shared.toolkit.barrier.log_tables.standby()} {}

bool Tracer::run(const WorkPool::Stop& stop, WorkPool::WhenIdle when_idle) {
  WorkPool& work = shared_.work;
  const WorkPool::BusyScope busy{work};
  copier_.refresh();
  do {
    do {
      if (!work.drain(deque_, *this, stop) || stop()) return false;
    } while (take_seed());
    if (!work.finish(deque_, *this, stop, when_idle)) return false;
  } while (take_seed() || take_references());
  return true;
}

// What the program has just loaded comes first, since it is likely to load the neighbours next.
bool Tracer::take_seed() {
  const auto take_from_batch = [&](BufferQueue* slots) { return take_slots(*slots, false); };
  return take_grey() || take_globals() || take_slots(shared_.retired_log, true) ||
         std::ranges::any_of(shared_.batch_slots, take_from_batch) || take_promoted();
}

bool Tracer::take_grey() {
  const auto buffer = shared_.grey.pop();
  if (!buffer) return false;
  for (const Word packed : buffer->entries())
    __builtin_prefetch(pointer_to(unpack(packed) - kHeaderSize));
  for (const Word packed : buffer->entries()) {
    const Address original = unpack(packed);
    const Address object = load_header(original).forwardee(original);
    scan(object, original, object, load_header(object));
  }
  return true;
}

// If its object is in the collection set, a slot is seen when that is scanned, if ever. The same
// holds for an island, which is the only young object that can have a logged slot.
bool Tracer::take_slots(BufferQueue& queue, bool is_log) {
  constexpr std::size_t kAhead = 16;
  const auto buffer = queue.pop();
  if (!buffer) return false;
  const std::span<const Word> slots = buffer->entries();
  const bool may_put_off = shared_.from.may_put_off();
  BufferWriter put_off{shared_.put_off};
  for (std::size_t i = 0; i < slots.size() + kAhead; ++i) {
    if (i < slots.size()) {
      const Ref& coming = slot_at(unpack(slots[i]));
      __builtin_prefetch(&coming, 1);
      if (is_log) __builtin_prefetch(standby_.entry_pointer(&coming), 1);
    }
    if (i < kAhead) continue;
    const Address slot = unpack(slots[i - kAhead]);
    if (is_in_collection_set(slot) || ranks_.of(slot) == Rank::young) continue;
    if (is_log) standby_.entry(slot_at(slot)).store(0xff, std::memory_order_relaxed);
    if (may_put_off && shared_.from.put_off(slot)) [[unlikely]] {
      put_off.add(pack(slot));
    } else {
      visit_slot(slot);
    }
  }
  put_off.flush();
  shared_.visited_slots.fetch_add(slots.size(), std::memory_order_relaxed);
  return true;
}

bool Tracer::take_globals() {
  const auto heal = [&](Ref& root) {
    Ref found = load_ref(root);
    if (!is_object(found)) return found;
    remembered_.on_root(target_of(found));
    if (!is_in_collection_set(target_of(found))) return found;
    const Ref home = ref_to(evacuate(target_of(found)));
    race_point();
    std::atomic_ref{root}.compare_exchange_strong(found, home);
    return home;
  };
  const std::size_t count = shared_.toolkit.world.globals().review_some_retired(remembered_, heal);
  if (count != 0) shared_.visited_globals.fetch_add(count, std::memory_order_relaxed);
  return count != 0;
}

// The region was armed in the table that is active now, and not yet in the other. An island in it
// may have a slot in the log, for which another tracer sets the same entry.
bool Tracer::take_promoted() {
  if (shared_.next_promoted.load(std::memory_order_relaxed) >= shared_.promoted.size())
    return false;
  const std::size_t next = shared_.next_promoted.fetch_add(1, std::memory_order_relaxed);
  if (next >= shared_.promoted.size()) return false;
  const RegionIndex region = shared_.promoted[next];
  standby_.set_unlogged_atomically(shared_.toolkit.geometry.bounds(region));
  if (shared_.walks_promoted) deque_.push(stretch_task(shared_.toolkit.regions[region].objects));
  return true;
}

bool Tracer::take_references() {
  if (!copier_.is_reviving()) return finder_.examine_ephemerons(*this);
  return finder_.revive_finalizable([&](Address object) { evacuate(object); });
}

inline bool Tracer::prefetch(Task task) const {
  if (static_cast<Word>(task.detail - last_target_ + kNear) < 2 * kNear) return false;
  const std::byte* const header = pointer_to(unpack(task.detail) - kHeaderSize);
  __builtin_prefetch(header, 1);
  __builtin_prefetch(header + kCacheLine);
  __builtin_prefetch(pointer_to(unpack(task.subject)), 1);
  return true;
}

inline void Tracer::process(Task task) {
  const Address subject = unpack(task.subject);
  if (task.detail % 2 == 0) [[likely]] {
    last_target_ = task.detail;
    return update(subject, Ref{task.detail});
  }
  task.detail % 4 == kArrayChunk ? scan_array(subject, task.detail / 4)
                                 : walk({subject, subject + task.detail - kStretch});
}

[[gnu::always_inline]] inline void Tracer::visit(Address slot, Ref ref) {
  if (!is_object(ref)) return;
  if (is_in_collection_set(target_of(ref))) {
    deque_.push({pack(slot), static_cast<Word>(ref)});
  } else if (ranks_.of(target_of(ref)) != Rank::untracked) {
    remember(slot, target_of(ref));
  }
}

// If the swap fails, a mutator has healed the slot, and it still has to be remembered. Or else one
// has stored to it, and remembering it does no harm. The swap publishes the copy to load_ref, as
// does the one for a Global.
[[gnu::always_inline]] inline void Tracer::update(Address slot, Ref ref) {
  const Address home = evacuate(target_of(ref));
  std::atomic_ref{slot_at(slot)}.compare_exchange_strong(ref, ref_to(home));
  if (ranks_.of(home) == Rank::young &&
      (ranks_.of(slot) != Rank::young || is_in_collection_set(slot))) [[unlikely]]
    remember(slot, home);
}

void Tracer::keep(Address slot) {
  const Ref target = load_ref(slot_at(slot));
  if (is_object(target) && is_in_collection_set(target_of(target))) update(slot, target);
}

// Reading the original does not have to wait for the stores of the copy.
[[gnu::always_inline]] inline Address Tracer::evacuate(Address object) {
  return copier_.forward(object,
                         [&](Address home, Header header) { scan(home, object, object, header); });
}

/// `contents` is where a record's slots are read: the object, or its original.
[[gnu::always_inline]] inline void Tracer::scan(Address object, Address original, Address contents,
                                                Header header) {
  if (shared_.discovery.has_waiting_ephemerons()) [[unlikely]]
    on_reached(original);
  const Layout& layout = header.layout();
  if (layout.is_array_with_slots()) return scan_array(object, 0);
  if (layout.role >= Role::soft) [[unlikely]]
    return scan_reference(object, header);
  for_each_field(contents, header, layout,
                 [&](Address slot) { visit(slot - contents + object, load_ref(slot_at(slot))); });
}

[[gnu::noinline]] void Tracer::on_reached(Address original) {
  if (!copier_.is_reviving()) finder_.on_reached(original, *this);
}

[[gnu::noinline]] void Tracer::scan_reference(Address reference, Header header) {
  finder_.scan(reference, header, copier_.is_reviving() ? Reach::through_finalizer : Reach::strong,
               *this, [&](Address target) { return is_in_collection_set(target); });
}

[[gnu::noinline]] void Tracer::scan_array(Address array, Word chunk) {
  const Header header = load_header(array);
  const Range slots = take_chunk(array_elements(array, header.layout()), chunk, [&](Word other) {
    deque_.push({pack(array), 4 * other + kArrayChunk});
  });
  const auto matters = [origins = origins_, ranks = ranks_](Address target) {
    return (unsigned{origins.of(target) != Origin::outside} |
            unsigned{ranks.of(target) != Rank::untracked}) != 0;
  };
  sieve_slots(array, header, slots, matters, [&](Address slot) { visit_slot(slot); });
  scanned_bytes_ += slots.size();
}

// The dead among these objects are safe to read, since all were reachable after the flip before
// this one.
[[gnu::noinline]] void Tracer::walk(Range objects) {
  const Address end = std::min(objects.begin + kWalkingStep, objects.end);
  while (objects.begin < end) {
    const Address object = objects.begin;
    const Header header = load_header(object);
    if (header.layout().is_array_with_slots()) {
      scan_array(object, 0);
    } else {
      for_each_field(object, header, header.layout(), [&](Address slot) { visit_slot(slot); });
    }
    objects.begin += size_of(object, header.layout());
  }
  if (!objects.empty()) deque_.push(stretch_task(objects));
  scanned_bytes_ += kWalkingStep;
}

// Whatever stays in the collection set will be old, and in no batch.
[[gnu::noinline]] void Tracer::remember(Address slot, Address target) {
  const Rank source = is_in_collection_set(slot) ? Rank::untracked : ranks_.of(slot);
  if (source == Rank::young || ranks_.of(target) != Rank::young)
    return remembered_.on_edge(writer_, slot, source, target);
  // An island never moves, and a dead object's slot would stay in the log for as long as it lasts.
  const Islands& islands = shared_.toolkit.regions.islands();
  if (islands.all().empty() || !islands.contains(target)) log(slot);
}

// It logs the slot as a store would, so that a slot which is listed twice is not passed on twice.
// The value is young, so marking does not need it. A race for the entry can only set bits again.
// The acquire and the release pass on what other threads' barriers said of the other bits.
void Tracer::log(Address slot) {
  const auto entry = active_.entry(slot_at(slot));
  const auto bit = static_cast<std::uint8_t>(1U << LogBits::position(slot_at(slot)));
  const std::uint8_t bits = entry.load(std::memory_order_acquire);
  if ((bits & bit) == 0) return;
  race_point();
  entry.store(bits & static_cast<std::uint8_t>(~bit), std::memory_order_release);
  remembered_.add_young(writer_, slot);
}

}  // namespace tessera::internals::concurrent
