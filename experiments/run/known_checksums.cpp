#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <tessera/experiments/io/resources.hpp>
#include <tessera/experiments/run/known_checksums.hpp>

namespace tessera::experiments {

std::optional<std::uint64_t> known_checksum(const RunPlan& plan) {
  if (plan.is_timed()) return std::nullopt;
  if (plan.workload->recorded) return plan.workload->recorded->checksum * plan.shards;
  if (!plan.workload->has_java_twin) return std::nullopt;
  const auto known = nlohmann::json::parse(resources().at("workloads/checksums.json"));
  const auto found =
      known.find(fmt::format("{} shards={} seed={}", plan.workload->name, plan.shards, plan.seed));
  if (found == known.end()) return std::nullopt;
  return std::stoull(found->get<std::string>(), nullptr, 16);
}

}  // namespace tessera::experiments
