#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace tessera::internals {

/// A machine's CPUs and memory nodes. A test supplies one that is made up.
class Topology {
 public:
  virtual ~Topology() = default;

  /// The real one, through libnuma. A kernel that has no NUMA, or forbids its calls, has one node.
  static Topology& of_this_machine();

  /// The nodes whose memory this process may use. There is at least one.
  virtual std::vector<int> nodes() const = 0;

  /// For each CPU by its number, the nearest of those nodes.
  virtual std::vector<int> node_of_each_cpu() const = 0;
  virtual unsigned current_cpu() const = 0;

  /// Those that are nearest to some CPU. The others are slower memory, and get none of a heap.
  std::vector<int> nodes_near_cpus() const;

  /// That of transparent huge pages, or zero if the kernel has none.
  virtual std::size_t huge_page_size() const = 0;

  /// These say where pages go that have not been touched yet. A node that is full overflows.
  virtual void prefer(std::span<std::byte> pages, int node) = 0;
  virtual void interleave(std::span<std::byte> pages, std::span<const int> nodes) = 0;
  virtual void place_on_first_touch(std::span<std::byte> pages) = 0;
};

}  // namespace tessera::internals
