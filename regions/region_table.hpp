#pragma once

#include <optional>
#include <span>

#include <tessera/regions/free_regions.hpp>
#include <tessera/regions/islands.hpp>
#include <tessera/regions/memory/heap_memory.hpp>
#include <tessera/regions/memory/quarantine.hpp>
#include <tessera/regions/object/identity_table.hpp>

namespace tessera::internals {

/// Owns a heap's memory and knows what each region is used for. Any threads may take, free and
/// promote different regions at once.
/// Single regions come from the low end and humongous objects from the high end, which keeps long
/// free runs in the middle.
class RegionTable {
 public:
  static constexpr std::size_t kFewestRegions = 8;

  explicit RegionTable(const HeapMemoryOptions& options);

  const RegionGeometry& geometry() const { return geometry_; }
  const Placement& placement() const { return memory_.placement(); }
  const HeapMemory& memory() const { return memory_; }

  /// How a side table of all that is `reserved` gets its pages, and loses those of free memory.
  Backing table_backing() { return memory_.table_backing(HeapMemory::TableUse::common); }
  Backing rare_table_backing() { return memory_.table_backing(HeapMemory::TableUse::rare); }

  NativeTables& native_tables() { return native_tables_; }
  const NativeTables& native_tables() const { return native_tables_; }
  IdentityTable& identities() { return identities_; }
  Islands& islands() { return islands_; }
  const Islands& islands() const { return islands_; }
  Range reserved() const { return memory_.reserved(); }
  Region& operator[](RegionIndex index) { return regions_[index]; }
  const Region& operator[](RegionIndex index) const { return regions_[index]; }
  const Region& of(Address address) const { return regions_.of(address); }

  /// For a region that another thread may be taking.
  RegionKind load_kind(RegionIndex index) {
    return std::atomic_ref{regions_[index].kind}.load(std::memory_order_relaxed);
  }

  enum class Where : std::uint8_t { near, lowest };

  /// All three fail rather than leave fewer than `keep_free` regions free. Only the second gives a
  /// region with islands, and a gap of `needed` bytes among them. The first may go `overdraft`
  /// regions beyond the capacity.
  std::optional<RegionIndex> take(RegionKind kind, std::size_t keep_free, Where where = Where::near,
                                  std::size_t overdraft = 0);
  std::optional<RegionIndex> take_vacant(RegionKind kind, std::size_t keep_free,
                                         std::size_t needed);
  Range take_humongous(std::size_t object_size, std::size_t keep_free);

  /// Frees one region, or all of the humongous object that starts in it. Islands stay.
  void release(RegionIndex index);

  /// Whether freed objects are overwritten.
  bool scribbles() const { return scribble_; }

  /// Makes a region old where it stands.
  void promote(RegionIndex index);

  /// In a pause: a region's objects now reach to its last island. A vacant one becomes old.
  void enclose_islands(RegionIndex index);

  /// Before the whole heap is traced: makes every island an ordinary object.
  void dissolve_islands();

  /// For a compaction: whether these regions can be written, and if not yet, tries to get them.
  bool try_to_hold(RegionIndex first, std::size_t count);
  bool is_out_of_reach(RegionIndex index) const { return is_out_of_reach_[index] != 0; }
  std::size_t out_of_reach() const { return out_of_reach_.load(std::memory_order_relaxed); }

  /// Replaces the whole table after a compaction. Any regions past `used` become free.
  void reset(std::span<const Region> used);

  /// Whether the region is in use and is not the continuation of a humongous object.
  bool starts_objects(RegionIndex index) const {
    return regions_[index].objects.begin == geometry_.first_object(index);
  }

  /// Every region for which starts_objects holds.
  std::vector<RegionIndex> in_use() const;

  std::size_t count(RegionKind kind) const {
    if (kind == RegionKind::free) return less_by(free_.count() + islands_.vacant(), withheld());
    return used_[static_cast<std::size_t>(kind)].load(std::memory_order_relaxed);
  }
  RegionCounts counts() const;
  std::size_t used() const;
  std::size_t longest_free_run() const {
    return std::min(free_.longest_run(), count(RegionKind::free));
  }

  /// The most regions that the heap could use: its bound, less what the native tables take of it
  /// and what is out of reach.
  std::size_t limit() const;

  /// The heap's present size. It says how many regions may be in use, and not which. The others do
  /// not count as free. It is set only in pauses, but falls with the limit at any time.
  std::size_t capacity() const {
    return std::min(capacity_.load(std::memory_order_relaxed), limit());
  }
  void set_capacity(std::size_t regions);

  /// For a scope in a pause, regions may be taken beyond the capacity: growing beats a failed copy.
  class Overdraft : detail::NonCopyable {
   public:
    explicit Overdraft(RegionTable& table) : table_{table} { table_.is_overdrawn_ = true; }
    ~Overdraft() { table_.is_overdrawn_ = false; }

   private:
    RegionTable& table_;
  };

  /// If not, it holds nothing but perhaps islands, and its part of each side table is best left
  /// untouched too.
  bool is_touched(RegionIndex region) const {
    return memory_.is_touched(geometry_.start_of(region));
  }

  /// Looks at the `count` free regions that will be taken next. If one has no pages, this touches
  /// it and returns an address for the caller to fault in, and otherwise zero. Not during a pause.
  Address touch_ahead(std::size_t count);

  /// The same for the region in which a humongous object of this size would begin.
  Address touch_ahead_of_humongous(std::size_t object_size);
  bool claim_fault(Address address) { return memory_.claim_fault(address); }

  /// Gives back the pages of free regions, and the addresses of each extent that then has none. It
  /// goes from the top, since new regions come from the bottom, and asks `goes_on` before each
  /// chunk. A pause may begin only inside that call.
  void discard_free_memory(const std::function<bool()>& goes_on);

 private:
  std::size_t reachable() const { return geometry_.count() - out_of_reach(); }
  std::size_t withheld() const { return less_by(reachable(), capacity()); }
  std::size_t whole_regions_to_keep(std::size_t keep_free, std::size_t overdraft) const;
  bool hold_taken(RegionIndex first, std::size_t count);
  Address touch_free(RegionIndex region);
  void set_aside_all_but(std::span<const Range> obtainable);
  void survey();
  RegionIndex instead_of_resting(RegionIndex taken);
  void scribble_on(Range objects);
  void open(RegionIndex index, RegionKind kind);
  void add_free(RegionIndex first, std::size_t count);
  void discard_if_free(Range chunk);
  void give_back_if_untouched(Range extent);
  /// The regions must all be of one kind.
  void assign(RegionIndex first, std::size_t count, const Region& region);

  HeapMemory memory_;
  RegionGeometry geometry_ = memory_.geometry();
  bool scribble_;
  std::optional<Quarantine> quarantine_;  // in the checked build
  bool is_overdrawn_ = false;
  std::atomic<std::size_t> capacity_ = geometry_.count();

  // A region is out of reach if another heap has its addresses, or the kernel will not commit it.
  // It is then neither in use nor in `free_`.
  PerRegion<std::uint8_t> is_out_of_reach_{geometry_};
  std::atomic<std::size_t> out_of_reach_ = 0;

  NativeTables native_tables_{geometry_.range().size(),
                              [this] { return used() * geometry_.region_size(); }};
  IdentityTable identities_{geometry_, native_tables_};
  Islands islands_{geometry_};
  PerRegion<Region> regions_{geometry_};
  std::atomic<std::size_t> free_when_touched_ahead_ = 0;
  FreeRegions free_{geometry_.count(), memory_.placement()};
  alignas(kCacheLine) std::array<std::atomic<std::size_t>, kRegionKindNames.size()> used_{};
};

}  // namespace tessera::internals
