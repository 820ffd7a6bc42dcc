#pragma once

#include <atomic>
#include <mutex>
#include <span>
#include <vector>

#include <tessera/regions/memory/placement.hpp>
#include <tessera/regions/memory/reservation.hpp>
#include <tessera/regions/os/mapping.hpp>

namespace tessera::internals {

struct HeapMemoryOptions {
  std::size_t size = 0;
  std::size_t initial_size = 0;  // zero for a heap of fixed size
  std::size_t region_size = 0;
  bool pretouch = false;
  bool scribble = false;  // overwrite freed regions, so that a stale reference shows at once
  Numa numa = Numa::local;
  Topology* topology = nullptr;  // null for this machine's
};

/// The addresses, the commitment and the pages behind a heap's regions and side tables.
///
/// A heap of fixed size holds all of its addresses from the start. One that grows has a window,
/// which other heaps may share, and holds only the *extents* of it that it uses. An extent is
/// 4 MiB, or one region if that is larger. Pages are counted and given back by the *chunk*, which
/// is one huge page, or 2 MiB where there are none, and again at least one region.
class HeapMemory : detail::NonCopyable {
 public:
  /// Throws ConfigurationError.
  explicit HeapMemory(const HeapMemoryOptions& options);
  ~HeapMemory();

  const RegionGeometry& geometry() const { return geometry_; }
  Placement& placement() { return placement_; }
  const Placement& placement() const { return placement_; }
  Range reserved() const { return reservation_.range(); }
  bool grows() const { return reservation_.is_window(); }
  bool is_pretouched() const { return is_pretouched_; }
  bool uses_huge_pages() const { return huge_page_ != 0; }

  /// A rare table is one that most programs never write, so it gets no pages ahead of time. Its
  /// pages are small, since a pause may be the first to write to one, and a huge page can take
  /// milliseconds.
  enum class TableUse : bool { common, rare };

  /// For a table with a fixed share of itself for each byte of `reserved`, in which zero is right
  /// for free memory. A table of the heap's own can be used wherever the heap has ever held the
  /// addresses. One that heaps share, as that of log bits is, only where it holds them now.
  Backing table_backing(TableUse use);

  bool holds(Address address) const { return is_held_[extent_of(address)].load(); }

  /// Makes all of a range usable. False, with no more held than before, if another heap has some
  /// of it or the kernel will commit no more.
  bool hold(Range range);

  /// The parts of the heap that are held or could be, in order. After the kernel has refused, none
  /// could be until `ask_again` finds that it has changed its mind.
  std::vector<Range> obtainable();
  void ask_again();

  /// The caller of these holds the regions: one for the first, and all of the chunk or the extent
  /// for the others. `unused` are the parts of the chunk that hold no object.
  void touch(RegionIndex region);
  void discard(Range chunk, std::span<const Range> unused);
  void give_back(Range extent);

  /// True for the first to ask about a touched chunk. That thread should then fault it in, with its
  /// share of the common tables, for which it need hold nothing and may let a pause go ahead.
  bool claim_fault(Address address);
  void fault_in(Address address) const;

  bool is_touched(Address address) const {
    return chunks_[chunk_of(address)].load(std::memory_order_relaxed) != Chunk::untouched;
  }
  std::size_t touched_bytes() const {
    return touched_.load(std::memory_order_relaxed) * chunk_size_;
  }
  std::size_t chunk_size() const { return chunk_size_; }
  Range chunk_at(Address address) const { return piece(chunk_of(address), chunk_size_); }
  Range extent_at(Address address) const { return piece(extent_of(address), extent_size_); }

 private:
  struct Table {
    std::span<std::byte> bytes;
    TableUse use;
  };

  Pages pages_for(TableUse use) const { return use == TableUse::rare ? Pages::small : pages(); }

  /// A chunk counts as touched once a region of it is taken, which is before its pages come.
  enum class Chunk : std::uint8_t { untouched, touched, faulted_in };

  std::size_t chunk_of(Address address) const {
    return (address - geometry_.range().begin) / chunk_size_;
  }
  std::size_t extent_of(Address address) const {
    return (address - geometry_.range().begin) / extent_size_;
  }
  bool advance(Address address, Chunk from, Chunk to);
  Range piece(std::size_t index, std::size_t size) const;
  std::vector<Range> parts_of(Range range, bool are_held) const;
  void set_held(Range range, bool is_held);
  std::span<std::byte> share_of(std::span<std::byte> table, Range range) const;
  std::span<std::byte> pages_around(std::span<std::byte> table, Range range) const;
  bool try_to_open(Range range);
  void close(Range range);
  void add_table(std::span<std::byte> table, TableUse use);
  void remove_table(std::span<std::byte> table);
  Pages pages() const { return uses_huge_pages() ? Pages::huge : Pages::small; }

  Reservation reservation_;
  RegionGeometry geometry_;
  std::size_t extent_size_;
  std::size_t huge_page_;  // zero if this heap does without
  std::size_t chunk_size_;
  Placement placement_;
  std::vector<std::atomic<bool>> is_held_;  // by extent; setting one publishes its commitment
  std::vector<std::atomic<Chunk>> chunks_;
  std::atomic<std::size_t> touched_ = 0;
  bool is_pretouched_;

  // This changes only while the heap is made or destroyed.
  std::vector<Table> tables_;

  std::mutex mutex_;  // for changing what is held
  bool was_refused_ = false;
};

}  // namespace tessera::internals
