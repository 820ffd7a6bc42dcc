#pragma once

#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <string>

#include <tessera/runtime/roots/host_stack.hpp>
#include <tessera/runtime/roots/thread_roots.hpp>

namespace tessera::internals {

/// The recent roots leave out the settled ones: see SettledRoots.
enum class RootScope : std::uint8_t { all, recent };

/// Takes down where a host keeps its references.
class RootVisitor {
 public:
  /// Each slot holds null, a small integer or an object, and the collector may rewrite it until the
  /// pause ends. Naming a slot twice does no harm.
  void visit(std::span<Ref> slots) {
    if (!slots.empty()) found_.push_back(slots);
  }

  /// The same, with a promise: the first `unchanged` slots have not been written since the last
  /// call of this scanner, if that named a stack at this address. Pauses then skip most of them.
  void visit_stack(std::span<Ref> slots, std::size_t unchanged);

 private:
  friend class HostRootTable;

  // A scan keeps a stack that its host has dropped, until it has read the copies.
  using Stacks = std::map<const Ref*, std::shared_ptr<HostStack>>;

  std::vector<std::span<Ref>> found_;
  Stacks stacks_;
  Stacks earlier_stacks_;  // of the last call
};

/// A heap's HostRoots.
class HostRootTable {
 public:
  struct Scanner {
    std::string name;
    std::function<void(RootVisitor&)> scan;
    RootVisitor visitor{};  // with what it found for this pause
  };
  using Place = std::list<Scanner>::iterator;

  /// No pause may be under way.
  Place add(Scanner scanner);
  void remove(Place place);
  std::size_t size();

  /// The rest is for pauses. This runs every scanner, so that no host code runs while tracing.
  void gather(Range heap);

  /// None overlaps another, or a stack of Locals, since compaction would move such a slot's target
  /// twice.
  std::vector<std::span<Ref>> slots(RootScope scope, std::span<ThreadRoots* const> threads) const;
  void for_each(const std::function<void(const std::string& name, Ref)>& use) const;

  /// After an evacuation: settles the recent blocks that may be.
  void review(RememberedSets& sets);

  /// After work that may have moved the targets of settled blocks.
  void refresh_copies();

  /// Ends the process if a scanner has called a slot unchanged that was not.
  void verify_copies() const;

  /// These are as in SettledRoots.
  void begin_scan();
  void end_scan();
  bool is_scanning() const { return is_scanning_.load(); }
  bool take_some(std::vector<Ref>& found);
  bool remember_some(RegionView<const Rank> ranks);
  void reset_batches(std::size_t count) { blocks_by_batch_.assign(count, 0); }
  void recall(std::size_t batch);
  std::size_t slots_into(std::size_t batch) const {
    return blocks_by_batch_[batch] * HostStack::kBlock;
  }

 private:
  void for_each_stack(const std::function<void(const std::shared_ptr<HostStack>&)>& use) const;
  bool scan_some(const std::function<bool(HostStack&)>& step);

  std::mutex mutex_;  // outside pauses
  std::list<Scanner> scanners_;
  std::vector<std::shared_ptr<HostStack>> unscanned_;
  std::atomic<bool> is_scanning_ = false;
  std::vector<std::size_t> blocks_by_batch_;
};

}  // namespace tessera::internals
