#include <algorithm>

#include <tessera/regions/errors.hpp>
#include <tessera/regions/memory/heap_memory.hpp>

namespace tessera::internals {
namespace {

constexpr std::size_t kChunkOfSmallPages = 2_MiB;

// A heap leaves the process this much to commit, since a pause cannot go on without malloc.
constexpr std::size_t kLeftToMalloc = 32_MiB;

Topology& topology_in(const HeapMemoryOptions& options) {
  return options.topology != nullptr ? *options.topology : Topology::of_this_machine();
}

// On some machines a huge page is 32 or 512 MiB. A heap that commits an extent at a time cannot
// use such a page, and a small heap would be charged for far more than it has touched.
std::size_t usable_huge_page(const HeapMemoryOptions& options, std::size_t extent_size) {
  const std::size_t page = topology_in(options).huge_page_size();
  const std::size_t largest =
      std::max(extent_size, options.initial_size == 0 ? options.size / 16 : 0);
  return page <= largest ? page : 0;
}

/// The last extent may end with the heap, in the middle of a unit.
Range whole_units(Range range) { return {range.begin, align_up(range.end, Reservation::kUnit)}; }

}  // namespace

HeapMemory::HeapMemory(const HeapMemoryOptions& options)
    : reservation_{options.size + less_by(options.region_size, Reservation::kUnit),
                   options.initial_size == 0 ? Reservation::Kind::whole
                                             : Reservation::Kind::window},
      geometry_{align_up(reserved().begin, options.region_size), options.size / options.region_size,
                options.region_size},
      extent_size_{std::max(options.region_size, Reservation::kUnit)},
      huge_page_{usable_huge_page(options, extent_size_)},
      chunk_size_{std::clamp(uses_huge_pages() ? huge_page_ : kChunkOfSmallPages,
                             options.region_size, extent_size_)},
      placement_{geometry_, options.numa, topology_in(options), std::max(huge_page_, chunk_size_)},
      is_held_(divide_up(geometry_.range().size(), extent_size_)),
      chunks_(divide_up(geometry_.range().size(), chunk_size_)),
      is_pretouched_{options.pretouch} {
  if (grows()) return;
  commit(bytes_of(geometry_.range()), pages());
  placement_.place_heap(geometry_.range());
  if (options.pretouch) touch_pages(bytes_of(geometry_.range()));
  set_held(geometry_.range(), true);
}

// NOLINTNEXTLINE(bugprone-exception-escape): only the first use of the address space can throw
HeapMemory::~HeapMemory() {
  for (const Range part : parts_of(geometry_.range(), true)) close(part);
}

Backing HeapMemory::table_backing(TableUse use) {
  return {.open = [=, this](std::span<std::byte> table) { add_table(table, use); },
          .close = [this](std::span<std::byte> table) { remove_table(table); }};
}

void HeapMemory::add_table(std::span<std::byte> table, TableUse use) {
  for (const Range part : grows() ? parts_of(geometry_.range(), true) : std::vector{reserved()}) {
    commit(pages_around(table, part), pages_for(use));
    placement_.place_table(pages_around(table, part));
  }
  tables_.push_back({table, use});
  if (use == TableUse::common && is_pretouched_) touch_pages(table);
}

// The table of log bits is the process's, so other heaps may be using the rest of a window's part.
void HeapMemory::remove_table(std::span<std::byte> table) {
  std::erase_if(tables_, [&](const Table& other) { return other.bytes.data() == table.data(); });
  if (!grows()) return decommit(table);
  for (const Range part : parts_of(geometry_.range(), true))
    discard_pages(share_of(table, whole_units(part)));
}

bool HeapMemory::hold(Range range) {
  if (range.size() <= geometry_.region_size() && holds(range.begin)) return true;
  if (!grows()) return true;
  const std::scoped_lock lock{mutex_};
  const std::vector<Range> wanted = parts_of(range, false);
  const auto refused =
      std::ranges::find_if_not(wanted, [&](Range part) { return try_to_open(part); });
  if (refused != wanted.end()) {
    std::for_each(wanted.begin(), refused, [&](Range part) { close(part); });
    return false;
  }
  for (const Range part : wanted) set_held(part, true);
  return true;
}

bool HeapMemory::try_to_open(Range range) {
  if (was_refused_ || !Reservation::take(whole_units(range))) return false;
  const auto commit_share = [&](const Table& table) {
    if (!try_to_commit(pages_around(table.bytes, range), pages_for(table.use))) return false;
    placement_.place_table(pages_around(table.bytes, range));
    return true;
  };
  was_refused_ = !try_to_commit(bytes_of(range), pages()) ||
                 !std::ranges::all_of(tables_, commit_share) || !could_commit(kLeftToMalloc);
  was_refused_ ? close(range) : placement_.place_heap(range);
  return !was_refused_;
}

// The side tables stay committed, so that a collector may go on clearing a freed region's marks.
void HeapMemory::close(Range range) {
  decommit(bytes_of(range));
  if (grows()) Reservation::give_back(whole_units(range));
}

std::vector<Range> HeapMemory::obtainable() {
  const std::scoped_lock lock{mutex_};
  std::vector<Range> parts = parts_of(geometry_.range(), true);
  if (was_refused_) return parts;
  for (const Range free : reservation_.free_parts()) {
    const Range inside = overlap(free, geometry_.range());
    if (inside.empty()) continue;
    const Range first = extent_at(inside.begin);
    const Range last = extent_at(inside.end - 1);
    const Address begin = first.begin == inside.begin ? first.begin : first.end;
    const Address end = last.end == inside.end ? last.end : last.begin;
    if (begin < end) parts.push_back({begin, end});
  }
  std::ranges::sort(parts, {}, &Range::begin);
  return parts;
}

void HeapMemory::ask_again() {
  const std::scoped_lock lock{mutex_};
  was_refused_ = was_refused_ && !could_commit(2 * kLeftToMalloc + extent_size_);
}

bool HeapMemory::advance(Address address, Chunk from, Chunk to) {
  std::atomic<Chunk>& state = chunks_[chunk_of(address)];
  return state.load(std::memory_order_relaxed) == from &&
         state.compare_exchange_strong(from, to, std::memory_order_relaxed);
}

void HeapMemory::touch(RegionIndex region) {
  if (advance(geometry_.start_of(region), Chunk::untouched, Chunk::touched))
    touched_.fetch_add(1, std::memory_order_relaxed);
}

bool HeapMemory::claim_fault(Address address) {
  return !is_pretouched_ && advance(address, Chunk::touched, Chunk::faulted_in);
}

void HeapMemory::fault_in(Address address) const {
  const Range chunk = chunk_at(address);
  populate(bytes_of(chunk));
  for (const Table& table : tables_) {
    if (table.use == TableUse::common) populate(pages_around(table.bytes, chunk));
  }
}

void HeapMemory::discard(Range chunk, std::span<const Range> unused) {
  for (const Range part : unused) discard_pages(bytes_of(part));
  for (const Table& table : tables_) discard_pages(share_of(table.bytes, chunk));
  chunks_[chunk_of(chunk.begin)].store(Chunk::untouched, std::memory_order_relaxed);
  touched_.fetch_sub(1, std::memory_order_relaxed);
}

// With large base pages, a chunk's share of a table may have been too small to discard.
void HeapMemory::give_back(Range extent) {
  const std::scoped_lock lock{mutex_};
  for (const Table& table : tables_) discard_pages(share_of(table.bytes, whole_units(extent)));
  set_held(extent, false);
  close(extent);
}

Range HeapMemory::piece(std::size_t index, std::size_t size) const {
  const Address begin = geometry_.range().begin + index * size;
  return {begin, std::min(begin + size, geometry_.range().end)};
}

/// The longest runs of the extents in a range that are held, or of those that are not.
std::vector<Range> HeapMemory::parts_of(Range range, bool are_held) const {
  std::vector<Range> parts;
  for (std::size_t i = extent_of(range.begin); i <= extent_of(range.end - 1); ++i) {
    if (is_held_[i].load() != are_held) continue;
    const Range extent = piece(i, extent_size_);
    if (parts.empty() || parts.back().end != extent.begin) parts.push_back(extent);
    parts.back().end = extent.end;
  }
  return parts;
}

void HeapMemory::set_held(Range range, bool is_held) {
  for (std::size_t i = extent_of(range.begin); i <= extent_of(range.end - 1); ++i)
    is_held_[i].store(is_held);
}

std::span<std::byte> HeapMemory::share_of(std::span<std::byte> table, Range range) const {
  const std::size_t scale = reserved().size() / table.size();
  return table.subspan((range.begin - reserved().begin) / scale, range.size() / scale);
}

// The kernel gives a huge page only where all of it is committed.
std::span<std::byte> HeapMemory::pages_around(std::span<std::byte> table, Range range) const {
  const std::size_t page = std::max(huge_page_, page_size());
  const std::span share = share_of(table, range);
  const auto first = reinterpret_cast<std::uintptr_t>(share.data());
  const auto offset = static_cast<std::size_t>(share.data() - table.data());
  const std::size_t begin = less_by(offset, first % page);
  const std::size_t end = offset + align_up(first + share.size(), page) - first;
  return table.subspan(begin, std::min(end, table.size()) - begin);
}

}  // namespace tessera::internals
