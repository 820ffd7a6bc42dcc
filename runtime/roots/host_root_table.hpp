#pragma once

#include <functional>
#include <list>
#include <mutex>
#include <string>

#include <tessera/runtime/roots/thread_roots.hpp>

namespace tessera {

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
  void gather(std::span<ThreadRoots* const> threads, Range heap);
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

}  // namespace tessera
