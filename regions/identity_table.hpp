#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

#include <tessera/regions/region.hpp>

namespace tessera {

/// Gives a lasting number to each of the few objects that are asked for one, so that objects never
/// grow. Each region has its own table, so a pause handles only those of the regions that it moves.
class IdentityTable {
 public:
  using Entries = std::unordered_map<Address, std::uint64_t>;

  explicit IdentityTable(const RegionGeometry& geometry) : regions_{geometry} {}

  /// Never the same for two objects of a heap.
  std::uint64_t identity_of(Address object) {
    Part& part = regions_.of(object);
    const std::scoped_lock lock{part.mutex};
    const auto [entry, is_new] = part.entries().try_emplace(object);
    if (is_new) entry->second = last_.fetch_add(1, std::memory_order_relaxed) + 1;
    return entry->second;
  }

  bool was_ever_used() const { return last_.load(std::memory_order_relaxed) != 0; }

  /// Removes a region's entries. Null if it has none.
  std::unique_ptr<Entries> take(RegionIndex region) {
    const std::scoped_lock lock{regions_[region].mutex};
    return std::move(regions_[region].table);
  }

  /// Puts back entries that were taken, at `new_address(object)`. Zero means that it died.
  template <class NewAddress>
  void restore(const Entries& entries, NewAddress new_address) {
    for (const auto& [old_address, identity] : entries) {
      const Address object = new_address(old_address);
      if (object == 0) continue;
      Part& part = regions_.of(object);
      const std::scoped_lock lock{part.mutex};
      part.entries().emplace(object, identity);
    }
  }

 private:
  struct Part {
    std::mutex mutex;
    std::unique_ptr<Entries> table;

    Entries& entries() {
      if (!table) table = std::make_unique<Entries>();
      return *table;
    }
  };

  PerRegion<Part> regions_;
  std::atomic<std::uint64_t> last_ = 0;
};

}  // namespace tessera
