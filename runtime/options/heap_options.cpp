#include <algorithm>
#include <bit>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <tessera/barriers/choice.hpp>
#include <tessera/regions/errors.hpp>
#include <tessera/regions/memory/reservation.hpp>
#include <tessera/regions/object/object.hpp>
#include <tessera/regions/region.hpp>
#include <tessera/regions/region_table.hpp>
#include <tessera/runtime/options/barrier_kind.hpp>
#include <tessera/runtime/options/cpu_limits.hpp>
#include <tessera/runtime/options/heap_options.hpp>
#include <tessera/runtime/options/memory_limits.hpp>

namespace tessera::internals {
namespace {

using namespace std::chrono_literals;

constexpr unsigned kMaxWorkers = 1024;

// 1 MiB, or less if that gives each core an arena of its own, which takes 64 regions, or lets a
// pause move a whole region in about half of its goal. Below 128 KiB, too many arrays would be
// humongous. A heap that grows is taken to stay small. In any case, the bound should have neither
// very few regions nor very many.
std::size_t default_region_size(const HeapOptions& options) {
  const std::size_t cores = options.topology != nullptr
                                ? options.topology->node_of_each_cpu().size()
                                : available_cores(options.cpus);
  const std::size_t in_use =
      options.initial_size == 0 ? options.size : std::max(options.initial_size, 256_MiB);
  const std::size_t for_cores = in_use / (Placement::kRegionsPerArena * cores);
  const auto for_goal = static_cast<std::size_t>(options.pause_goal / 3ns);
  const std::size_t wanted =
      std::clamp(std::bit_floor(std::min(for_cores, for_goal)), 128_KiB, 1_MiB);
  const std::size_t size =
      std::clamp(wanted, std::bit_floor(options.size / 8192), std::bit_floor(options.size / 128));
  return std::clamp(size, RegionGeometry::kMinRegionSize, RegionGeometry::kMaxRegionSize);
}

void check_sizes(const HeapOptions& options) {
  const std::string heap = format_size(options.size);
  const std::string region = format_size(options.region_size);
  if (!std::has_single_bit(options.region_size) ||
      options.region_size < RegionGeometry::kMinRegionSize ||
      options.region_size > RegionGeometry::kMaxRegionSize) {
    throw ConfigurationError{fmt::format(
        "the region size must be a power of two from 64 KiB to 64 MiB, not {}", region)};
  }
  if (options.size / options.region_size < RegionTable::kFewestRegions) {
    throw ConfigurationError{fmt::format("a heap of {} is too small: it needs {} regions of {}",
                                         heap, RegionTable::kFewestRegions, region)};
  }
  if (options.size > Reservation::kLargestHeap) {
    throw ConfigurationError{fmt::format(
        "a heap of {} is too large: {}-bit references allow {} MiB{}", heap, kReferenceBits,
        Reservation::kLargestHeap / 1_MiB,
        kReferenceBits == 32 ? "; use tessera64, the build with 64-bit references" : "")};
  }
  if (options.initial_size > options.size) {
    throw ConfigurationError{fmt::format("--initial-heap {} is more than the heap's limit of {}",
                                         format_size(options.initial_size), heap)};
  }
}

/// Leaves `initial_size` zero if the heap cannot grow.
void resolve_sizes(HeapOptions& options) {
  constexpr std::size_t kUsualInitialSize = 32_MiB;
  if (options.size == 0) {
    options.size = default_heap_limit(options.region_size);
    if (options.initial_size == 0) options.initial_size = std::min(kUsualInitialSize, options.size);
  }
  if (options.region_size == 0) options.region_size = default_region_size(options);
  check_sizes(options);
  options.size -= options.size % options.region_size;
  if (options.initial_size != 0) {
    options.initial_size = align_up(std::max({options.initial_size, 2 * options.young_size,
                                              RegionTable::kFewestRegions * options.region_size}),
                                    options.region_size);
  }
  if (options.initial_size >= options.size) options.initial_size = 0;

  if (!options.pretouch) return;
  if (options.initial_size != 0)
    throw ConfigurationError{"--pretouch needs a heap of fixed size: --heap and no --initial-heap"};
  if (const std::size_t memory = available_memory(); options.size > memory) {
    throw ConfigurationError{fmt::format("a heap of {} cannot be pretouched: this machine has {}",
                                         format_size(options.size), format_size(memory))};
  }
}

void require_one_of(std::string_view flag, const std::string& value,
                    const std::vector<std::string_view>& names) {
  if (std::ranges::count(names, value) != 0) return;
  throw ConfigurationError{fmt::format("--{} is {} or {}, not {:?}", flag,
                                       fmt::join(names.begin(), names.end() - 1, ", "),
                                       *(names.end() - 1), value)};
}

void resolve_barrier(HeapOptions& options) {
  // The StoreCounter is behind the same inline test as field logging.
  if (options.profile) options.barrier = "field";
  if (options.barrier.empty()) options.barrier = kBarriersBuilt == "any" ? "field" : kBarriersBuilt;
  std::vector<std::string_view> names;
  for (const BarrierKind& kind : Catalogue<BarrierKind>::all()) names.push_back(kind.name);
  if (kBarriersBuilt == "any") return require_one_of("barrier", options.barrier, names);
  if (options.barrier == kBarriersBuilt) return;
  throw ConfigurationError{
      fmt::format("--barrier {:?}: this build was made with TESSERA_BARRIER={}", options.barrier,
                  kBarriersBuilt)};
}

void resolve_workers(HeapOptions& options) {
  const unsigned fixed = std::max(options.pause_workers, options.marking_threads);
  const unsigned cores = available_cores(options.cpus);
  if (options.gc_workers == 0) options.gc_workers = std::max(std::min(cores, kMaxWorkers), fixed);
  if (options.gc_workers > kMaxWorkers) {
    throw ConfigurationError{
        fmt::format("there can be {} GC workers at most, not {}", kMaxWorkers, options.gc_workers)};
  }
  if (fixed > options.gc_workers) {
    throw ConfigurationError{
        fmt::format("--{} {} is more than --gc-workers {}",
                    fixed == options.pause_workers ? "pause-workers" : "marking-threads", fixed,
                    options.gc_workers)};
  }
}

/// An option that fixes a value chooses the policy that holds it, and any other would ignore it.
void choose_policy(std::string& policy, std::string_view policy_flag, bool is_fixed,
                   std::string_view fixing_flag, std::string_view fixed_policy) {
  if (!is_fixed) return;
  if (policy.empty()) policy = fixed_policy;
  if (policy == fixed_policy) return;
  throw ConfigurationError{
      fmt::format("--{} needs --{} {}, not {:?}", fixing_flag, policy_flag, fixed_policy, policy)};
}

void resolve_generations(HeapOptions& options) {
  if (options.young_size >= options.size) {
    throw ConfigurationError{fmt::format("--young-size {} does not fit in a heap of {}",
                                         format_size(options.young_size),
                                         format_size(options.size))};
  }
  if (options.young_size != 0 && options.young_size < 4_KiB) {
    throw ConfigurationError{
        fmt::format("--young-size must be 4 KiB at least, not {}; is its unit missing?",
                    format_size(options.young_size))};
  }
  if (options.max_tenuring_age > Header::kMaxAge ||
      options.tenuring_age > options.max_tenuring_age) {
    throw ConfigurationError{
        fmt::format("the tenuring age can be {} at most, not {}",
                    std::min(options.max_tenuring_age, Header::kMaxAge),
                    std::max(options.max_tenuring_age, options.tenuring_age.value_or(0)))};
  }
  if (options.marking_threshold > 100U)
    throw ConfigurationError{"the marking threshold is a percentage of the heap, from 0 to 100"};
  require_one_of("old-space", options.old_space, {"compact", "sweep"});
  choose_policy(options.young_sizing, "young-sizing", options.young_size != 0, "young-size",
                "fixed");
  choose_policy(options.tenuring, "tenuring", options.tenuring_age.has_value(), "tenuring-age",
                "fixed");
  choose_policy(options.marking_start, "marking-start", options.marking_threshold.has_value(),
                "marking-threshold", "threshold");
}

}  // namespace

HeapOptions resolve(HeapOptions options) {
  if (options.read_environment) apply_environment(options);
  options.read_environment = false;
  resolve_sizes(options);
  resolve_workers(options);
  resolve_barrier(options);
  resolve_generations(options);
  require_one_of("numa", options.numa, {"local", "interleave", "off"});
  if (options.pause_goal < 100us || options.pause_goal > kNoPauseGoal) {
    throw ConfigurationError{"the pause goal must be between 100 us and one hour"};
  }
  if (options.finalizer_priority != "nice" && options.finalizer_priority != "idle") {
    throw ConfigurationError{fmt::format("the finalizer's priority is nice or idle, not {:?}",
                                         options.finalizer_priority)};
  }
  options.trace_class_loading |= options.verbose_class;
  options.trace_class_unloading |= options.verbose_class;
  return options;
}

}  // namespace tessera::internals
