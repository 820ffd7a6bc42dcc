#include <algorithm>
#include <memory>

#include <numa.h>
#include <numaif.h>
#include <sched.h>
#include <unistd.h>

#include <tessera/regions/topology.hpp>

namespace tessera {
namespace {

using Mask = std::unique_ptr<bitmask, void (*)(bitmask*)>;

// The results of mbind are ignored: where a container forbids it, pages go where they are touched.
class MachineTopology final : public Topology {
 public:
  std::vector<int> nodes() const override {
    if (numa_available() < 0) return {0};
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
      if (own < 0) continue;  // offline
      nearest[cpu] = std::ranges::min(allowed, {}, [&](int to) { return numa_distance(own, to); });
    }
    return nearest;
  }

  unsigned current_cpu() const override { return static_cast<unsigned>(sched_getcpu()); }

  void prefer(std::span<std::byte> pages, int node) override {
    const Mask only{numa_allocate_nodemask(), numa_bitmask_free};
    bind(pages, MPOL_PREFERRED, *numa_bitmask_setbit(only.get(), static_cast<unsigned>(node)));
  }

  void interleave(std::span<std::byte> pages) override {
    bind(pages, MPOL_INTERLEAVE, *Mask{numa_get_membind(), numa_bitmask_free});
  }

  void place_on_first_touch(std::span<std::byte> pages) override {
    bind(pages, MPOL_DEFAULT, *numa_no_nodes_ptr);
  }

 private:
  static void bind(std::span<std::byte> pages, int policy, const bitmask& nodes) {
    mbind(pages.data(), pages.size(), policy, nodes.maskp, nodes.size + 1, 0);
  }
};

}  // namespace

Topology& Topology::of_this_machine() {
  static auto& machine = *new MachineTopology;  // never destroyed: a heap may be static too
  return machine;
}

}  // namespace tessera
