#pragma once

#include <algorithm>
#include <array>
#include <span>

#include <tessera/regions/object/address.hpp>

namespace tessera::internals {

/// What may refer to one humongous object. Its slots are only ever read, to see whether they still
/// point here, so a stale one is harmless: at worst it leaves the object to marking.
class HumongousReferrers {
 public:
  /// Any threads may call these two at the same time.
  void note_root_or_young_referrer() {
    if (!reached_.load(std::memory_order_relaxed)) reached_.store(true, std::memory_order_relaxed);
  }

  void add(Address slot) {
    if (has_overflowed()) return;
    const std::size_t index = count_.fetch_add(1, std::memory_order_relaxed);
    if (index < slots_.size()) slots_[index] = pack(slot);
  }

  /// Counts a root that the next pause would have to visit. False if there are too many, and the
  /// object is left to marking.
  bool keep_root() {
    if (roots_.load(std::memory_order_relaxed) < kRoots) {
      roots_.fetch_add(1, std::memory_order_relaxed);
      return true;
    }
    if (!has_overflowed()) force_overflow();
    return false;
  }

  /// Too many old slots refer to it to keep track of. Only marking can free it.
  bool has_overflowed() const { return count_.load(std::memory_order_relaxed) > slots_.size(); }

  void force_overflow() { count_.store(kSlots + 1, std::memory_order_relaxed); }

  bool contains(Address slot) const {
    if (has_overflowed()) return true;
    const std::span used{slots_.data(), count_.load(std::memory_order_relaxed)};
    return std::ranges::find(used, pack(slot)) != used.end();
  }

  /// No worker may be adding. It is for the slots that can no longer even be read.
  template <class IsGone>
  void forget_if(IsGone is_gone) {
    if (has_overflowed()) return;
    Word* const end = std::remove_if(slots_.data(), slots_.data() + count_.load(),
                                     [&](Word slot) { return is_gone(unpack(slot)); });
    count_.store(static_cast<std::uint32_t>(end - slots_.data()), std::memory_order_relaxed);
  }

  /// Whether nothing has been noted or added since a review that left no referrer.
  bool is_blank() const {
    return count_.load(std::memory_order_relaxed) == 0 && !reached_.load(std::memory_order_relaxed);
  }

  /// Whether anything refers to it. No worker may be adding.
  bool has_any(Address object) const {
    if (has_overflowed() || reached_.load(std::memory_order_relaxed)) return true;
    const std::span used{slots_.data(), count_.load(std::memory_order_relaxed)};
    return std::ranges::any_of(
        used, [&](Word slot) { return load_ref(slot_at(unpack(slot))) == ref_to(object); });
  }

  /// Between evacuations: drops the slots that point elsewhere, and tells whether any referrer is
  /// left.
  bool review(Address object) {
    const bool is_held = has_any(object);
    if (has_overflowed()) return is_held;
    const auto slots = slots_;
    const std::size_t count = count_.load(std::memory_order_relaxed);
    clear();
    for (const Word packed : std::span{slots.data(), count}) {
      const Address slot = unpack(packed);
      if (load_ref(slot_at(slot)) == ref_to(object) && !contains(slot)) add(slot);
    }
    return is_held;
  }

  void clear() {
    count_.store(0, std::memory_order_relaxed);
    reached_.store(false, std::memory_order_relaxed);
    roots_.store(0, std::memory_order_relaxed);
  }

 private:
  static constexpr std::uint32_t kSlots = 14;
  static constexpr std::uint16_t kRoots = 1024;

  std::array<Word, kSlots> slots_{};
  std::atomic<std::uint32_t> count_ = 0;
  std::atomic<std::uint16_t> roots_ = 0;
  std::atomic<bool> reached_ = false;
};

}  // namespace tessera::internals
