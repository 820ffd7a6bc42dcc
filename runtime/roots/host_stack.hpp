#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <tessera/barriers/remembered/rank.hpp>
#include <tessera/regions/region.hpp>

namespace tessera::internals {

class RememberedSets;

/// A stack that a host has named with `visit_stack`, in blocks that are either recent or settled
/// (see SettledRoots). The host writes it with no barrier, so a scan beside the program reads a
/// copy of each settled block.
class HostStack {
 public:
  static constexpr std::size_t kBlock = 256;

  /// For pauses. The host has named it again, and all but the first `unchanged` slots are recent.
  void update(std::span<Ref> slots, std::size_t unchanged);
  std::span<Ref> slots() const { return slots_; }
  void list_recent(std::vector<std::span<Ref>>& blocks) const;

  /// Settles the blocks that may be, and adds each to the count of the first batch that it needs.
  void review(RememberedSets& sets, std::span<std::size_t> blocks_by_batch);
  void recall(Rank batch);
  void refresh_copies();

  /// A settled slot that refers to an object, and not to the one that its copy does.
  std::optional<std::size_t> find_stale_copy() const;

  /// A scan that begins replaces any that is under way.
  void begin_scan();
  void end_scan();

  /// One thread at a time calls these beside the program. Each is false when the scan has ended.
  bool take_some(std::vector<Ref>& found);
  bool remember_some(RegionView<const Rank> ranks, std::span<std::size_t> blocks_by_batch);

 private:
  using Copy = std::array<Ref, kBlock>;

  struct Block {
    std::unique_ptr<Copy> copy;  // null while it is recent
    Rank first_batch = Rank::untracked;
  };

  std::span<Ref> slots_of(std::size_t block) const;
  void drop_copy(std::size_t block);
  void remember(std::size_t block, Rank first, std::span<std::size_t> blocks_by_batch);

  std::span<Ref> slots_;
  std::vector<Block> blocks_;
  std::vector<std::size_t> recent_;
  std::size_t unscanned_ = 0;                // blocks, from the bottom
  std::vector<std::unique_ptr<Copy>> lost_;  // by blocks that changed before the scan came to them
};

}  // namespace tessera::internals
