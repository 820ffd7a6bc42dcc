#pragma once

#include <tessera/runtime/roots/host_root_table.hpp>

namespace tessera {

class Mutator;
class World;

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
