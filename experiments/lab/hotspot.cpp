#include <fmt/format.h>

#include <tessera/experiments/analysis/summary_output.hpp>
#include <tessera/experiments/io/resources.hpp>
#include <tessera/experiments/lab/hotspot.hpp>
#include <tessera/experiments/run/known_checksums.hpp>
#include <tessera/runtime/options/catalogue.hpp>

namespace tessera::experiments {
namespace {

struct HotSpotCollector {
  std::string flag;
  std::vector<std::string_view> ignored{};  // among the options that HotSpot has too
};

const std::map<std::string_view, HotSpotCollector> kHotSpotCollectors{
    {"hotspot-g1", {"-XX:+UseG1GC"}},
    {"hotspot-parallel",
     {"-XX:+UseParallelGC", {"region-size", "marking-threshold", "marking-threads"}}},
    {"hotspot-serial",
     {"-XX:+UseSerialGC",
      {"region-size", "marking-threshold", "marking-threads", "pause-goal", "gc-workers"}}},
    {"hotspot-shenandoah",
     {"-XX:+UseShenandoahGC", {"region-size", "marking-threshold", "pause-goal"}}},
    {"hotspot-zgc", {"-XX:+UseZGC", {"region-size", "marking-threshold", "pause-goal"}}}};

std::string jdk_tool(const std::string& name) {
  const char* const home = std::getenv("JAVA_HOME");  // NOLINT(concurrency-mt-unsafe)
  return home != nullptr && *home != '\0' ? (Path{home} / "bin" / name).string() : name;
}

/// The twins are built into this command, and are compiled once by each process that needs them.
struct Twins {
  Twins() {
    Command javac{.words = {jdk_tool("javac"), "-d", folder.path()}};
    for (const auto& [path, text] : resources()) {
      if (!path.ends_with(".java")) continue;
      javac.words.push_back(folder.path() / Path{path}.filename());
      write_text(javac.words.back(), text);
    }
    if (const Ending ending = execute(javac, folder.path()); !ending.succeeded())
      throw ConfigurationError{"javac failed with " + ending.explanation(folder.path())};
  }

  static const Path& classes() try {
    static const Twins twins;
    return twins.folder.path();
  } catch (const ConfigurationError& error) {
    throw ConfigurationError{
        fmt::format("HotSpot's collectors need a JDK 17 or later, under JAVA_HOME or on PATH: {}",
                    error.what())};
  }

  TemporaryFolder folder;
};

/// What `java -version` prints with these flags. Nothing if it does not start with them.
std::optional<std::string> version_with(std::vector<std::string> flags) {
  const TemporaryFolder folder;
  flags.insert(flags.begin(), jdk_tool("java"));
  flags.emplace_back("-version");
  if (!execute({.words = flags}, folder.path()).succeeded()) return {};
  return read_text(folder.path() / "stderr", 1_MiB);
}

/// A JDK without that mode refuses to start, and vendors have added it to different versions.
void make_shenandoah_generational(std::vector<std::string>& flags) {
  static const std::vector<std::string> mode{"-XX:+UnlockExperimentalVMOptions",
                                             "-XX:ShenandoahGCMode=generational"};
  static const bool has_mode = version_with({"-XX:+UseShenandoahGC", mode[0], mode[1]}).has_value();
  if (has_mode) flags.insert(flags.end(), mode.begin(), mode.end());
}

/// The heap is set afterwards, since HotSpot's has other limits than ours.
RunPlan plan_of_twin(const Subject& subject, const Settings& settings) {
  RunPlan plan = subject.run_plan(work_in(settings));
  apply_settings(settings, plan);
  return plan;
}

bool has_value_in_hotspot(const OptionRow& row) {
  return !row.alias.empty() && !row.value_name.empty() && row.value_name != "FILE";
}

/// The options that HotSpot has too. Like any collector, it ignores the rest.
std::vector<std::string> java_flags(const Settings& settings, const RunPlan& plan) {
  std::vector<std::string> flags{kHotSpotCollectors.at(settings.at("collector")).flag};
  if (settings.at("collector") == "hotspot-shenandoah") make_shenandoah_generational(flags);
  const Json values = options_json(plan.heap);
  for (const OptionRow& row : option_table()) {
    const bool has_number = has_value_in_hotspot(row) && !row.flag.ends_with("heap");
    if (!has_number || !settings.contains(row.flag) || settings.at(row.flag) == "off") continue;
    constexpr std::array kDefaultAtZero{"young-size", "survivor-ratio", "marking-threads"};
    if (settings.at(row.flag) == "0" && std::ranges::count(kDefaultAtZero, row.flag) != 0) continue;
    flags.push_back(fmt::format("{}{}", row.alias, std::ceil(values.at(row.key()).get<double>())));
  }
  // G1 would otherwise take the threshold as only its first guess.
  if (settings.contains("marking-threshold")) flags.emplace_back("-XX:-G1UseAdaptiveIHOP");
  if (plan.heap.pretouch) flags.emplace_back("-XX:+AlwaysPreTouch");
  const std::size_t initial = plan.heap.initial_size != 0 ? plan.heap.initial_size : plan.heap.size;
  flags.insert(flags.end(),
               {fmt::format("-Xms{}", initial), fmt::format("-Xmx{}", plan.heap.size)});
  // Compact headers came with JDK 24.
  flags.insert(flags.end(), {"-XX:+IgnoreUnrecognizedVMOptions", "-XX:+UnlockExperimentalVMOptions",
                             "-XX:+UseCompactObjectHeaders", "-XX:+UseTransparentHugePages",
                             "-XX:+DisplayVMOutputToStderr", "-Xlog:disable",
                             "-Xlog:safepoint:file=safepoints.log:timenanos:filecount=0"});
  return flags;
}

/// Each safepoint is logged when it ends, with its time from the request to stop.
History safepoints_in(const Path& log) {
  const auto after = [](const std::string& line, std::string_view label) {
    return Duration{std::stoll(line.substr(line.find(label) + label.size()))};
  };
  History history;
  std::ifstream file = open_input(log);
  for (std::string line; std::getline(file, line);) {
    if (line.find("Total: ") == std::string::npos) continue;
    const Duration total = after(line, "Total: ");
    history.pauses.push_back({.start = Clock::time_point{after(line, "[") - total},
                              .duration = total,
                              .time_to_safepoint = after(line, "Reaching safepoint: ")});
  }
  return history;
}

void complete_result(Json& result, const Path& folder) {
  const auto moment = [&](const char* key) {
    return Clock::time_point{Duration{result.at(key).get<Duration::rep>()}};
  };
  const Json stops = summary_json(
      {safepoints_in(folder / "safepoints.log"), {moment("start_ns"), moment("end_ns")}, {}});
  for (const char* key : {"pause_ms", "safepoint_ms", "utilisation", "throughput_unit"})
    result[key] = stops[key];
  result["throughput"] =
      result.at("step_ms").at("count").get<double>() / result.at("wall_s").get<double>();
  result.erase("start_ns");
  result.erase("end_ns");
}

}  // namespace

bool runs_twin(const Settings& settings) {
  return settings.contains("collector") && is_hotspot(settings.at("collector"));
}

bool is_hotspot(std::string_view collector) {
  if (!collector.starts_with("hotspot")) return false;
  if (kHotSpotCollectors.contains(collector)) return true;
  std::vector<std::string_view> names(kHotSpotCollectors.size());
  std::ranges::transform(kHotSpotCollectors, names.begin(),
                         [](const auto& item) { return item.first; });
  refuse_name("collector", collector, names);
}

std::vector<std::string> ignored_by_hotspot(std::string_view collector) {
  const std::vector<std::string_view>& own = kHotSpotCollectors.at(collector).ignored;
  std::vector<std::string> flags{own.begin(), own.end()};
  constexpr std::array kHeeded{"collector", "pretouch", "cpus"};  // The last is refused.
  for (const OptionRow& row : option_table()) {
    if (!has_value_in_hotspot(row) && std::ranges::count(kHeeded, row.flag) == 0)
      flags.push_back(row.flag);
  }
  return flags;
}

void require_twin(const Subject& subject, const Settings& settings) {
  if (!subject.program.empty() || !plan_of_twin(subject, work_in(settings)).workload->has_java_twin)
    throw ConfigurationError{"HotSpot can run only the workloads that have a Java twin"};
  if (settings.contains("cpus")) throw ConfigurationError{"the Java twins take no cpus"};
}

void require_jdk() { Twins::classes(); }

const std::string& java_version() {
  require_jdk();
  static const std::string version = version_with({}).value_or("");
  return version;
}

Trial run_twin(const Subject& subject, const Settings& settings, const Path& folder) {
  const RunPlan plan = plan_of_twin(subject, settings);
  const auto region = settings.find("region-size");
  if (settings.at("collector") == "hotspot-g1" && region != settings.end() &&
      magnitude(region->second) < 1_MiB) {
    return {Status::refused,
            "G1's regions are 1 MiB at least"};  // it would round up, and say nothing
  }
  Command java{.words = java_flags(settings, plan),
               .directory = folder,
               .environment = subject.environment,
               .stop_after = subject.time_limit()};
  java.words.insert(java.words.begin(), jdk_tool("java"));
  java.words.insert(java.words.end(), subject.flags.begin(), subject.flags.end());
  java.words.insert(
      java.words.end(),
      {"-cp", Twins::classes(), "Suite", settings.at("workload"), std::to_string(plan.threads),
       std::to_string(plan.shards), std::to_string(static_cast<std::int64_t>(plan.seed)),
       std::to_string(plan.rate), std::to_string(plan.warmup.count()),
       std::to_string(plan.duration.count())});
  java.wakes_promptly = plan.rate != 0;  // as our own threads do
  Trial trial = trial_from_json_output(execute(java, folder), folder);
  if (!trial.is_ok()) return trial;
  const std::string checksum = trial.result.at("checksum");
  if (const auto known = known_checksum(plan); known && fmt::format("{:016x}", *known) != checksum)
    return {Status::failed, "the twin gave the wrong checksum " + checksum};
  complete_result(trial.result, folder);
  trial.result["build"] = {{"type", java_version().substr(0, java_version().find('\n'))}};
  trial.result["java_command"] = java.words;
  return trial;
}

}  // namespace tessera::experiments
