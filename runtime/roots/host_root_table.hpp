#pragma once

#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <string>

#include <tessera/runtime/roots/thread_roots.hpp>

namespace tessera {

/// The recent roots are all that may refer to a young or humongous object.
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
  /// call of this scanner, if that named a stack at this address. A young pause then skips most of
  /// them.
  void visit_stack(std::span<Ref> slots, std::size_t unchanged);

 private:
  friend class HostRootTable;

  struct Stack {
    static constexpr std::size_t kBlock = 256;

    std::span<Ref> block(std::size_t index) const {
      return slots.subspan(index * kBlock, std::min(kBlock, slots.size() - index * kBlock));
    }

    std::span<Ref> slots;
    std::vector<std::size_t> recent_blocks;  // in order; no young pause moves the others' targets
  };

  void begin();

  std::vector<std::span<Ref>> found_;
  std::map<const Ref*, Stack> stacks_;
  std::map<const Ref*, Stack> earlier_stacks_;  // of the last call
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
  void gather(std::span<ThreadRoots* const> threads, Range heap);
  /// None overlaps another, or a stack of Locals, since compaction would move such a slot's target
  /// twice.
  std::span<const std::span<Ref>> slots(RootScope scope) const {
    return scope == RootScope::all ? all_ : recent_;
  }

  /// After a young pause: a part of a stack stays recent if `keep` holds for one of its targets.
  void keep_recent_if(const std::function<bool(Address)>& keep);
  void for_each(const std::function<void(const std::string& name, Ref)>& use) const;

 private:
  std::mutex mutex_;
  std::list<Scanner> scanners_;
  std::vector<std::span<Ref>> all_;
  std::vector<std::span<Ref>> recent_;
};

}  // namespace tessera
