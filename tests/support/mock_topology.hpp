#pragma once

#include <tessera/regions/internal_names.hpp>
#include <tessera/regions/object/address.hpp>
#include <tessera/regions/os/topology.hpp>

namespace tessera::test {

/// A machine whose CPUs are dealt to its nodes in turn. The nodes have the numbers 0, 2, 4 and so
/// on, as on a machine where some are barred.
class MockTopology final : public Topology {
 public:
  static constexpr int kInterleaved = -1;
  static constexpr int kOnFirstTouch = -2;
  static constexpr int kNoRule = -3;

  /// Where the calling thread is said to run.
  static inline thread_local unsigned cpu = 0;

  std::size_t huge_page = 2_MiB;
  std::vector<int> interleaved_nodes;

  MockTopology(int nodes, int cpus) : nodes_{nodes}, cpus_{cpus} { cpu = 0; }

  std::vector<int> nodes() const override { return numbers(nodes_); }
  std::vector<int> node_of_each_cpu() const override { return numbers(cpus_); }
  unsigned current_cpu() const override { return cpu; }
  std::size_t huge_page_size() const override { return huge_page; }

  void prefer(std::span<std::byte> pages, int node) override { rules_.emplace_back(pages, node); }
  void interleave(std::span<std::byte> pages, std::span<const int> nodes) override {
    interleaved_nodes.assign(nodes.begin(), nodes.end());
    prefer(pages, kInterleaved);
  }
  void place_on_first_touch(std::span<std::byte> pages) override { prefer(pages, kOnFirstTouch); }

  /// A node's number, or one of the constants above.
  int rule_for(const void* memory) const {
    int found = kNoRule;
    for (const auto& [pages, rule] : rules_) {
      if (memory >= pages.data() && memory < pages.data() + pages.size()) found = rule;
    }
    return found;
  }

 private:
  std::vector<int> numbers(int count) const {
    std::vector<int> all;
    while (std::ssize(all) < count) all.push_back(static_cast<int>(std::ssize(all)) % nodes_ * 2);
    return all;
  }

  int nodes_;
  int cpus_;
  std::vector<std::pair<std::span<std::byte>, int>> rules_;
};

}  // namespace tessera::test
