#include <algorithm>
#include <fstream>
#include <memory>

#include <numa.h>
#include <numaif.h>
#include <sched.h>
#include <unistd.h>

#include <tessera/regions/os/topology.hpp>

namespace tessera::internals {
namespace {

using Mask = std::unique_ptr<bitmask, void (*)(bitmask*)>;

// The results of mbind are ignored: where a container forbids it, pages go where they are touched.
class MachineTopology final : public Topology {
 public:
  std::vector<int> nodes() const override {
    // numa_available takes a refusal for a yes, and libnuma then prints an error at each call.
    if (get_mempolicy(nullptr, nullptr, 0, nullptr, 0) != 0 || numa_available() < 0) return {0};
    const Mask bound{numa_get_membind(), numa_bitmask_free};
    std::vector<int> allowed;
    for (int node = 0; node <= numa_max_node(); ++node) {
      if (numa_bitmask_isbitset(bound.get(), static_cast<unsigned>(node)) != 0)
        allowed.push_back(node);
    }
    return allowed.empty() ? std::vector{0} : allowed;
  }

  std::vector<int> node_of_each_cpu() const override {
    const std::vector<int> allowed = nodes();
    std::vector<int> nearest(static_cast<std::size_t>(sysconf(_SC_NPROCESSORS_CONF)), allowed[0]);
    for (std::size_t cpu = 0; cpu < nearest.size() && allowed.size() > 1; ++cpu) {
      const int own = numa_node_of_cpu(static_cast<int>(cpu));
      const auto distance = [&](int to) { return numa_distance(own, to); };
      // An offline CPU must not bring in a node of its own.
      nearest[cpu] = own < 0 ? nearest[0] : std::ranges::min(allowed, {}, distance);
    }
    return nearest;
  }

  unsigned current_cpu() const override { return static_cast<unsigned>(sched_getcpu()); }

  std::size_t huge_page_size() const override {
    std::size_t size = 0;
    std::ifstream{"/sys/kernel/mm/transparent_hugepage/hpage_pmd_size"} >> size;
    return size;
  }

  void prefer(std::span<std::byte> pages, int node) override {
    bind(pages, MPOL_PREFERRED, {&node, 1});
  }

  void interleave(std::span<std::byte> pages, std::span<const int> nodes) override {
    bind(pages, MPOL_INTERLEAVE, nodes);
  }

  void place_on_first_touch(std::span<std::byte> pages) override { bind(pages, MPOL_DEFAULT, {}); }

 private:
  static void bind(std::span<std::byte> pages, int policy, std::span<const int> nodes) {
    const Mask mask{numa_allocate_nodemask(), numa_bitmask_free};
    for (const int node : nodes) numa_bitmask_setbit(mask.get(), static_cast<unsigned>(node));
    mbind(pages.data(), pages.size(), policy, mask->maskp, mask->size + 1, 0);
  }
};

}  // namespace

std::vector<int> Topology::nodes_near_cpus() const {
  const std::vector<int> nearest = node_of_each_cpu();
  std::vector<int> near = nodes();
  std::erase_if(near, [&](int node) { return std::ranges::count(nearest, node) == 0; });
  return near;
}

Topology& Topology::of_this_machine() {
  static auto& machine = *new MachineTopology;  // never destroyed: a heap may be static too
  return machine;
}

}  // namespace tessera::internals
