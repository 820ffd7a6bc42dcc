#include <tessera/experiments/run/run_flags.hpp>
#include <tessera/runtime/options/quantities.hpp>

namespace tessera::experiments {

Duration parse_span(const std::string& text) {
  if (text == "0" || text == "0s" || text == "0ms") return {};
  const Duration span = parse_duration(text);
  if (span > std::chrono::years{1}) throw ConfigurationError{"it can be a year at most"};
  return span;
}

const std::vector<RunFlag>& run_flags() {
  using Text = const std::string&;
  static const std::vector<RunFlag> flags{
      {"threads", "N", "Mutator threads (default: one per core; a trace has its own)",
       [](RunPlan& plan, Text text) {
         plan.threads = static_cast<unsigned>(parse_count(text, 1, kMaxThreads));
       }},
      {"shards", "N",
       "Scales the data and the work (default: 64, or the threads if more; for a trace, 1)",
       [](RunPlan& plan, Text text) {
         plan.shards = static_cast<unsigned>(parse_count(text, 1, kMaxShards));
       }},
      {"seed", "N", "Seeds the workload's random numbers (default: 1)",
       [](RunPlan& plan, Text text) { plan.seed = parse_count(text, 0, ~std::uint64_t{0}); }},
      {"warmup", "TIME", "Run for this long before measuring",
       [](RunPlan& plan, Text text) { plan.warmup = parse_span(text); }},
      {"duration", "TIME", "Measure for this long, and then stop (default: until the work is done)",
       [](RunPlan& plan, Text text) { plan.duration = parse_span(text); }},
      {"rate", "N",
       "Issue N steps a second in all, and time each from when it was due (0: back to back)",
       [](RunPlan& plan, Text text) {
         const std::size_t unit = text.ends_with("/s") ? 2 : 0;
         plan.rate = parse_count(text.substr(0, text.size() - unit), 0, 1'000'000'000);
       }}};
  return flags;
}

const RunFlag* find_run_flag(std::string_view flag) {
  const auto found = std::ranges::find(run_flags(), flag, &RunFlag::flag);
  return found == run_flags().end() ? nullptr : &*found;
}

}  // namespace tessera::experiments
