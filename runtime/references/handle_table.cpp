#include <bit>

#include <tessera/runtime/references/handle_table.hpp>

namespace tessera::internals {
namespace {

constexpr std::uint64_t bit_of(std::size_t handle) { return std::uint64_t{1} << handle % 64; }
constexpr bool has_room(std::uint64_t word) { return ~word != 0; }

}  // namespace

// The claim keeps its segment from being dropped while this thread allocates.
std::size_t HandleTable::add(Mutator& m, Ptr<Object> object) {
  const Local rooted{m, object};
  const std::size_t handle = claim();
  try {
    slots_.provide(m, handle / kSegment);
  } catch (...) {
    const std::scoped_lock lock{mutex_};
    unclaim(handle);
    throw;
  }
  slots_[handle] = rooted;
  return handle;
}

void HandleTable::remove(std::size_t handle) {
  const std::scoped_lock lock{mutex_};
  remove_locked(handle);
}

void HandleTable::abandon(std::size_t handle) {
  const MutatorState* const self = running_mutator();
  const std::scoped_lock lock{mutex_};
  self != nullptr && &self->world == &world_ ? remove_locked(handle) : abandoned_.push_back(handle);
}

void HandleTable::remove_abandoned() {
  const std::scoped_lock lock{mutex_};
  for (const std::size_t handle : std::exchange(abandoned_, {})) remove_locked(handle);
}

void HandleTable::remove_locked(std::size_t handle) {
  slots_[handle] = nullptr;
  unclaim(handle);
}

std::size_t HandleTable::claim() {
  const std::scoped_lock lock{mutex_};
  if (!abandoned_.empty()) {
    const std::size_t handle = abandoned_.back();
    abandoned_.pop_back();
    return handle;
  }
  if (with_room_.empty()) {
    usage_.emplace_back();
    with_room_.insert(usage_.size() - 1);
  }
  const std::size_t segment = *with_room_.begin();
  if (spare_ == segment) spare_.reset();
  Usage& usage = usage_[segment];
  auto* const word = std::ranges::find_if(usage, has_room);
  const std::size_t handle = segment * kSegment +
                             static_cast<std::size_t>(word - usage.data()) * 64 +
                             static_cast<std::size_t>(std::countr_one(*word));
  *word |= bit_of(handle);
  if (std::ranges::none_of(usage, has_room)) with_room_.erase(segment);
  return handle;
}

void HandleTable::unclaim(std::size_t handle) {
  const std::size_t segment = handle / kSegment;
  Usage& usage = usage_[segment];
  if (std::ranges::none_of(usage, has_room)) with_room_.insert(segment);
  usage[handle % kSegment / 64] &= ~bit_of(handle);
  if (usage != Usage{}) return;
  if (spare_) slots_.drop(std::max(*spare_, segment));
  spare_ = std::min(spare_.value_or(segment), segment);
}

}  // namespace tessera::internals
