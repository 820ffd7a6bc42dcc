#pragma once

#include <atomic>
#include <functional>
#include <optional>

#include <tessera/regions/memory/placement.hpp>

namespace tessera::internals {

/// A heap's free regions, one bit each. Any threads may take and add at once, with no lock.
class FreeRegions {
 public:
  /// It starts empty.
  FreeRegions(std::size_t regions, const Placement& placement);

  std::size_t count() const { return count_.load(std::memory_order_relaxed); }

  /// Both fail rather than leave fewer than `keep_free`. The first gives the lowest region on
  /// `node` that lies below `ceiling`, or else the lowest of all. The second gives the first of
  /// `length` in a row, as high as it can.
  std::optional<RegionIndex> take_one(std::size_t node, RegionIndex ceiling, std::size_t keep_free);
  std::optional<RegionIndex> take_run(std::size_t length, std::size_t keep_free);

  /// Takes exactly these regions, or none.
  bool take_exactly(RegionIndex first, std::size_t length);
  std::size_t longest_run() const;

  /// What `take_run` would give. It may have been taken since.
  std::optional<RegionIndex> highest_run(std::size_t length) const;

  /// The first of the `count` lowest that passes the test. It may have been taken since.
  std::optional<RegionIndex> find_among_lowest(std::size_t count,
                                               const std::function<bool(RegionIndex)>& test) const;

  /// Publishes this thread's writes to whoever takes the regions next.
  void add(RegionIndex first, std::size_t length);

  /// No other thread may be using it.
  void clear();

 private:
  struct alignas(kCacheLine) Node {
    std::vector<std::uint64_t> own;       // the bits of its regions
    std::atomic<std::size_t> lowest = 0;  // a hint: no word below has a free one
  };

  bool reserve(std::size_t length, std::size_t keep_free);
  bool claim(RegionIndex region);
  bool claim_reserved(RegionIndex first, std::size_t length);
  void set(RegionIndex first, std::size_t length);
  std::optional<RegionIndex> take_from(Node& node, std::size_t first_word, RegionIndex ceiling);

  const Placement& placement_;
  std::vector<std::atomic<std::uint64_t>> words_;
  std::vector<Node> nodes_;  // and last, the whole heap
  alignas(kCacheLine) std::atomic<std::size_t> count_ = 0;
};

}  // namespace tessera::internals
