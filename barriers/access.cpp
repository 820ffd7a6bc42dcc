#include <tessera/barriers/access.hpp>

namespace tessera::internals::access {
namespace {

/// True if the barrier has nothing more to do in this range, so that plain stores may follow.
bool cover_whole_range(std::span<Ref> slots) {
  if (const CardMarker* cards = CardMarker::current()) {
    cards->before_stores(slots);
    return true;
  }
  for (std::size_t i = 0; kHasFieldBarrier && i < slots.size();
       i += 8 - LogBits::position(slots[i])) {
    if (LogBits::entry(slots[i]).load(std::memory_order_acquire) != 0) return false;
  }
  return true;
}

template <auto Store>
void copy_with(std::span<Ref> to, const Ref* from) {
  if (to.data() < from) {
    for (std::size_t i = 0; i < to.size(); ++i) Store(to[i], load(from[i]));
  } else {
    for (std::size_t i = to.size(); i-- > 0;) Store(to[i], load(from[i]));
  }
}

void store_with_barrier(Ref& slot, Ref value) { store(slot, value); }

}  // namespace

// The words are read atomically, since another thread may be writing those that are slots.
void copy_to_new_record(Address to, Address from) {
  const Header header = load_header(from);
  for (std::size_t at = 0; at < header.layout().fixed_size - kHeaderSize; at += sizeof(Word))
    slot_at(to + at) = load_ref(slot_at(from + at));
  for_each_slot(from, header,
                [&](Address slot) { slot_at(slot - from + to) = load(slot_at(slot)); });
}

void copy(std::span<Ref> to, const Ref* from) {
  cover_whole_range(to) ? copy_with<store_ref>(to, from) : copy_with<store_with_barrier>(to, from);
}

// A marker may be reading the slots, so the data between them is copied around them.
void copy_records(Header header, Address to, Address from, std::size_t count) {
  const Layout& layout = header.layout();
  for (std::size_t done = 0; done < count; ++done) {
    const std::size_t start = (to < from ? done : count - 1 - done) * layout.element_size;
    std::size_t at = start;
    const auto copy_data_up_to = [&](std::size_t end) {
      for (; at < end; at += sizeof(Word))
        std::memmove(pointer_to(to + at), pointer_to(from + at), sizeof(Word));
    };
    for_each_field(start, header, layout, [&](std::size_t slot) {
      copy_data_up_to(slot);
      store(slot_at(to + slot), load(slot_at(from + slot)));
      at += sizeof(Ref);
    });
    copy_data_up_to(start + layout.element_size);
  }
}

void fill(std::span<Ref> to, Ref value) {
  const bool is_covered = cover_whole_range(to);
  for (Ref& slot : to) is_covered ? store_ref(slot, value) : store(slot, value);
}

}  // namespace tessera::internals::access
