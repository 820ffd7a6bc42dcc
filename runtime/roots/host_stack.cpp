#include <algorithm>
#include <utility>

#include <tessera/barriers/remembered/remembered_sets.hpp>
#include <tessera/runtime/roots/host_stack.hpp>

namespace tessera::internals {
namespace {

Rank first_rank(std::span<const Ref> slots, RegionView<const Rank> ranks) {
  Rank first = Rank::untracked;
  for (const Ref ref : slots) {
    if (is_object(ref)) first = std::min(first, ranks.of(target_of(ref)));
  }
  return first;
}

}  // namespace

std::span<Ref> HostStack::slots_of(std::size_t block) const {
  return slots_.subspan(block * kBlock, std::min(kBlock, slots_.size() - block * kBlock));
}

void HostStack::update(std::span<Ref> slots, std::size_t unchanged) {
  const std::size_t kept = std::min({unchanged, slots.size(), slots_.size()}) / kBlock;
  slots_ = slots;
  for (std::size_t block = kept; block < blocks_.size(); ++block) drop_copy(block);
  unscanned_ = std::min(unscanned_, kept);
  blocks_.resize(divide_up(slots.size(), kBlock));
  std::erase_if(recent_, [&](std::size_t block) { return block >= kept; });
  for (std::size_t block = kept; block < blocks_.size(); ++block) recent_.push_back(block);
}

void HostStack::drop_copy(std::size_t block) {
  Block dropped = std::exchange(blocks_[block], {});
  if (dropped.copy && block < unscanned_) lost_.push_back(std::move(dropped.copy));
}

void HostStack::list_recent(std::vector<std::span<Ref>>& blocks) const {
  for (const std::size_t block : recent_) blocks.push_back(slots_of(block));
}

void HostStack::review(RememberedSets& sets, std::span<std::size_t> blocks_by_batch) {
  std::erase_if(recent_, [&](std::size_t block) {
    Rank first = Rank::untracked;
    for (const Ref ref : slots_of(block)) {
      if (!is_object(ref)) continue;
      if (sets.needs_root(target_of(ref))) return false;
      first = std::min(first, sets.ranks().of(target_of(ref)));
    }
    blocks_[block].copy = std::make_unique<Copy>();
    std::ranges::copy(slots_of(block), blocks_[block].copy->begin());
    remember(block, first, blocks_by_batch);
    return true;
  });
}

void HostStack::remember(std::size_t block, Rank first, std::span<std::size_t> blocks_by_batch) {
  blocks_[block].first_batch = first;
  if (is_batch(first)) ++blocks_by_batch[batch_of(first)];
}

void HostStack::recall(Rank batch) {
  for (std::size_t block = 0; block < blocks_.size(); ++block) {
    if (blocks_[block].first_batch != batch) continue;
    drop_copy(block);
    recent_.push_back(block);
  }
}

void HostStack::refresh_copies() {
  for (std::size_t block = 0; block < blocks_.size(); ++block) {
    if (blocks_[block].copy) std::ranges::copy(slots_of(block), blocks_[block].copy->begin());
  }
}

std::optional<std::size_t> HostStack::find_stale_copy() const {
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    const Copy* const copy = blocks_[slot / kBlock].copy.get();
    if (copy != nullptr && is_object(slots_[slot]) && slots_[slot] != (*copy)[slot % kBlock])
      return slot;
  }
  return {};
}

void HostStack::begin_scan() {
  unscanned_ = blocks_.size();
  lost_.clear();
}

void HostStack::end_scan() {
  unscanned_ = 0;
  lost_.clear();
}

bool HostStack::take_some(std::vector<Ref>& found) {
  const auto take = [&](const Copy& copy) { found.insert(found.end(), copy.begin(), copy.end()); };
  if (!lost_.empty()) {
    take(*lost_.back());
    lost_.pop_back();
    return true;
  }
  if (unscanned_ == 0) return false;
  if (const Block& block = blocks_[--unscanned_]; block.copy) take(*block.copy);
  return true;
}

// A block that has changed is recent, and its review will remember it.
bool HostStack::remember_some(RegionView<const Rank> ranks,
                              std::span<std::size_t> blocks_by_batch) {
  lost_.clear();
  if (unscanned_ == 0) return false;
  if (const Block& block = blocks_[--unscanned_]; block.copy)
    remember(unscanned_, first_rank(*block.copy, ranks), blocks_by_batch);
  return true;
}

}  // namespace tessera::internals
