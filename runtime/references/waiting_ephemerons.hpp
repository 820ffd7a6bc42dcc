#pragma once

#include <array>
#include <mutex>
#include <unordered_map>
#include <utility>
#include <vector>

#include <tessera/regions/object/address.hpp>

namespace tessera::internals {

/// Ephemerons by the key that each waits for, so that chains of them resolve in linear time.
///
/// One tracer reaches a key and then calls `take`. Another calls `add` and then looks at the key
/// again. All four steps are sequentially consistent, so at least one of them finds the ephemeron.
class WaitingEphemerons {
 public:
  bool any() const { return any_.load(); }

  void add(Address key, Address ephemeron) {
    Shard& shard = shard_of(key);
    const std::scoped_lock lock{shard.mutex};
    shard.waiting.emplace(pack(key), pack(ephemeron));
    if (!any()) any_.store(true);
    shard.filter[filter_word(key)].fetch_or(filter_bit(key));
  }

  std::vector<Address> take(Address key) {
    std::vector<Address> found;
    Shard& shard = shard_of(key);
    if ((shard.filter[filter_word(key)].load() & filter_bit(key)) == 0) return found;
    const std::scoped_lock lock{shard.mutex};
    const auto [first, last] = shard.waiting.equal_range(pack(key));
    for (auto entry = first; entry != last; ++entry) found.push_back(unpack(entry->second));
    shard.waiting.erase(first, last);
    return found;
  }

  /// Empties a part, and is false once all is empty. No tracer may be running.
  bool clear_some() {
    if (!any()) return false;
    for (Shard& shard : shards_) {
      for (auto& word : shard.filter) word.store(0, std::memory_order_relaxed);
      if (!std::exchange(shard.waiting, {}).empty()) return true;
    }
    any_.store(false);
    return false;
  }

 private:
  struct Shard {
    std::mutex mutex;
    std::unordered_multimap<Word, Word> waiting;
    std::array<std::atomic<std::uint64_t>, 64> filter{};  // spares most objects the lock
  };

  static std::uint64_t hash(Address key) { return key * 0x9e3779b97f4a7c15 >> 46; }
  static std::uint64_t filter_bit(Address key) { return std::uint64_t{1} << hash(key) % 64; }
  static std::size_t filter_word(Address key) { return hash(key) / 64 % 64; }
  Shard& shard_of(Address key) { return shards_[hash(key) / 4096]; }

  std::atomic<bool> any_ = false;
  std::array<Shard, 64> shards_;
};

}  // namespace tessera::internals
