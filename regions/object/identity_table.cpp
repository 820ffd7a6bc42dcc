#include <utility>

#include <tessera/regions/object/identity_table.hpp>

namespace tessera::internals {

// The size is part of the hash. Otherwise moving one table's entries into a smaller one, in the
// order of their places, would pile them up in one long run.
std::size_t IdentityTable::Entries::place_of(Word object) const {
  constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  const std::uint64_t mixed = (object + slots_.size()) * kGoldenRatio;
  for (std::size_t place = (mixed ^ mixed >> 32) * kGoldenRatio >> 32;; ++place) {
    place &= slots_.size() - 1;
    if (slots_[place].object == object || slots_[place].object == 0) return place;
  }
}

std::uint64_t IdentityTable::Entries::find(Address object) const {
  return slots_.empty() ? 0 : slots_[place_of(pack(object))].identity;
}

void IdentityTable::Entries::add(Address object, std::uint64_t identity) {
  if (count_ >= slots_.size() / 4 * 3) {
    const std::vector<Slot> smaller =
        std::exchange(slots_, std::vector<Slot>(std::max<std::size_t>(2 * slots_.size(), 8)));
    account_.add((slots_.size() - smaller.size()) * sizeof(Slot));
    for (const Slot& slot : smaller) {
      if (slot.object != 0) slots_[place_of(slot.object)] = slot;
    }
  }
  slots_[place_of(pack(object))] = {pack(object), identity};
  ++count_;
}

IdentityTable::Found IdentityTable::identity_of(Address object) {
  Part& part = regions_.of(object);
  const std::scoped_lock lock{part.mutex};
  Entries& entries = entries_of(part);
  if (const std::uint64_t known = entries.find(object); known != 0) return {known, false};
  account_.require_room();
  const std::uint64_t identity = last_.fetch_add(1, std::memory_order_relaxed) + 1;
  entries.add(object, identity);
  return {identity, true};
}

bool IdentityTable::copy_identity(Address object, Address copy) {
  Part& from = regions_.of(object);
  if (!from.has_entries.load(std::memory_order_relaxed)) return false;
  std::unique_lock from_lock{from.mutex};
  const std::uint64_t identity = from.entries->find(object);
  from_lock.unlock();
  if (identity == 0) return false;
  Part& to = regions_.of(copy);
  const std::scoped_lock to_lock{to.mutex};
  entries_of(to).add(copy, identity);
  return true;
}

void IdentityTable::keep_only(RegionIndex region, const std::function<bool(Address)>& stays) {
  Part& part = regions_[region];
  const std::scoped_lock lock{part.mutex};
  if (!part.entries) return;
  const auto all = std::exchange(part.entries, std::make_unique<Entries>(account_));
  for (const Entries::Slot& slot : all->slots_) {
    if (slot.object != 0 && stays(unpack(slot.object)))
      part.entries->add(unpack(slot.object), slot.identity);
  }
}

void IdentityTable::discard(RegionIndex region) {
  std::unique_ptr<Entries> entries = take(region);
  if (!entries) return;
  const std::scoped_lock lock{discarded_mutex_};
  discarded_.push_back(std::move(entries));
}

std::vector<std::unique_ptr<IdentityTable::Entries>> IdentityTable::take_discarded() {
  const std::scoped_lock lock{discarded_mutex_};
  return std::exchange(discarded_, {});
}

IdentityTable::Entries& IdentityTable::entries_of(Part& part) {
  if (!part.entries) {
    part.entries = std::make_unique<Entries>(account_);
    part.has_entries.store(true, std::memory_order_relaxed);
  }
  return *part.entries;
}

}  // namespace tessera::internals
