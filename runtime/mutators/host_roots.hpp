#pragma once

#include <functional>
#include <list>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include <tessera/regions/address.hpp>

namespace tessera {

class Mutator;
struct MutatorState;
class World;

/// Takes down where a host keeps its references.
class RootVisitor {
 public:
  /// Each slot holds null, a small integer or an object, and the collector may rewrite it until the
  /// pause ends. Naming a slot twice does no harm.
  void visit(std::span<Ref> slots) {
    if (!slots.empty()) found_.push_back(slots);
  }

 private:
  friend class HostRootTable;

  std::vector<std::span<Ref>> found_;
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
  void gather(std::span<MutatorState* const> mutators, Range heap);
  /// None overlaps another, or a stack of Locals, since compaction would move such a slot's target
  /// twice.
  std::span<const std::span<Ref>> slots() const { return slots_; }
  void for_each(const std::function<void(const std::string& name, Ref)>& use) const;

 private:
  void merge_overlaps();

  std::mutex mutex_;
  std::list<Scanner> scanners_;
  std::vector<std::span<Ref>> slots_;
};

/// Makes roots of a host's own stacks and tables, whose slots need no barrier. Each pause calls
/// `scan` once, on any thread, while all attached threads stand still. It must not throw, wait or
/// use the heap.
class HostRoots {
 public:
  /// It never collects. The name is what `why_alive` calls these roots.
  HostRoots(Mutator& m, std::string name, std::function<void(RootVisitor&)> scan);
  /// For any thread that is not running in another heap, before this one ends.
  ~HostRoots();
  HostRoots(const HostRoots&) = delete;
  HostRoots& operator=(const HostRoots&) = delete;

 private:
  World& world_;
  HostRootTable::Place place_;
};

}  // namespace tessera
