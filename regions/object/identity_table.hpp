#pragma once

#include <memory>
#include <mutex>

#include <tessera/regions/memory/native_tables.hpp>
#include <tessera/regions/region.hpp>

namespace tessera::internals {

/// Gives a lasting number to each of the few objects that are asked for one, so that objects never
/// grow. Each region has its own table, so a pause handles only those of the regions that it moves.
class IdentityTable {
 public:
  /// One region's numbers, by open addressing. A table of nodes would take twice the memory.
  class Entries : detail::NonCopyable {
   public:
    explicit Entries(NativeTables& account) : account_{account} {}
    ~Entries() { account_.remove(slots_.size() * sizeof(Slot)); }

    /// Zero if the object has none.
    std::uint64_t find(Address object) const;
    std::size_t size() const { return count_; }
    void add(Address object, std::uint64_t identity);

   private:
    friend class IdentityTable;

    struct [[gnu::packed]] Slot {
      Word object = 0;
      std::uint64_t identity = 0;
    };

    std::size_t place_of(Word object) const;

    NativeTables& account_;
    std::vector<Slot> slots_;
    std::size_t count_ = 0;
  };

  IdentityTable(const RegionGeometry& geometry, NativeTables& account)
      : account_{account}, regions_{geometry} {}

  struct Found {
    std::uint64_t identity = 0;
    bool is_new = false;
  };

  /// Never the same for two objects of a heap. Throws OutOfMemory.
  Found identity_of(Address object);

  bool was_ever_used() const { return last_.load(std::memory_order_relaxed) != 0; }

  /// Removes a region's entries. Null if it has none.
  std::unique_ptr<Entries> take(RegionIndex region) {
    const std::scoped_lock lock{regions_[region].mutex};
    regions_[region].has_entries.store(false, std::memory_order_relaxed);
    return std::move(regions_[region].entries);
  }

  /// Files an object's number, if it has one, under the address of its copy too. Any thread may
  /// call it. False if it has none.
  bool copy_identity(Address object, Address copy);

  /// Drops the entries of a region's other objects, while any thread may ask for these.
  void keep_only(RegionIndex region, const std::function<bool(Address)>& stays);

  /// For a region that is freed. Giving the memory back takes long, and is left to whoever takes
  /// the discarded entries.
  void discard(RegionIndex region);
  std::vector<std::unique_ptr<Entries>> take_discarded();

  /// Puts back entries that were taken, at `new_address(object)`. Zero means that it died.
  template <class NewAddress>
  void restore(const Entries& entries, NewAddress new_address) {
    for (const Entries::Slot& slot : entries.slots_) {
      const Address object = slot.object != 0 ? new_address(unpack(slot.object)) : 0;
      if (object == 0) continue;
      Part& part = regions_.of(object);
      const std::scoped_lock lock{part.mutex};
      entries_of(part).add(object, slot.identity);
    }
  }

 private:
  struct Part {
    std::mutex mutex;
    std::unique_ptr<Entries> entries;
    std::atomic<bool> has_entries = false;  // spares most copies the lock
  };

  Entries& entries_of(Part& part);

  NativeTables& account_;
  PerRegion<Part> regions_;
  std::atomic<std::uint64_t> last_ = 0;
  std::mutex discarded_mutex_;
  std::vector<std::unique_ptr<Entries>> discarded_;
};

}  // namespace tessera::internals
