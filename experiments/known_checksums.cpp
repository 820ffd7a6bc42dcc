#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <tessera/experiments/known_checksums.hpp>

namespace tessera::experiments {

std::optional<std::uint64_t> known_checksum(const RunPlan& plan) {
  const auto known = nlohmann::json::parse(
#include <generated/checksums.inc>
  );
  const auto found =
      known.find(fmt::format("{} shards={} seed={}", plan.workload->name, plan.shards, plan.seed));
  if (found == known.end()) return std::nullopt;
  return std::stoull(found->get<std::string>(), nullptr, 16);
}

}  // namespace tessera::experiments
