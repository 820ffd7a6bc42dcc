#include <numeric>

#include <fmt/format.h>

#include <tessera/experiments/analysis/log_reader.hpp>
#include <tessera/experiments/io/progress_bar.hpp>
#include <tessera/experiments/io/table.hpp>
#include <tessera/experiments/lab/describe/portrait.hpp>
#include <tessera/experiments/lab/hotspot.hpp>
#include <tessera/experiments/lab/metrics.hpp>
#include <tessera/experiments/lab/sweep/heaps.hpp>

namespace tessera::experiments {
namespace {

/// Those of the heap that allocated most.
std::vector<Profile> profiles_in(const Path& folder) {
  std::vector<Profile> most;
  for (const Path& file : event_logs_in(folder)) {
    std::vector<Profile> own = read_log(file).history.profiles;
    if (!own.empty() && (most.empty() || own.back().allocated_bytes > most.back().allocated_bytes))
      most = std::move(own);
  }
  return most;
}

}  // namespace

Portrait Portrait::of(const Subject& subject, Settings settings) {
  if (runs_twin(settings)) throw ConfigurationError{"describe is for Tessera's collectors"};
  if (settings.contains("heap")) settings["heap"] = absolute_heap(subject, settings);
  const std::string name =
      printable(settings.contains("workload") ? settings.at("workload") : subject.command_line());
  const TemporaryFolder folder;
  const auto run = [&](const char* which) {
    Trial trial = run_trial(subject, settings, folder.path());
    if (trial.is_ok()) return std::move(trial.result);
    const std::string problem = fmt::format("{}, in its {} run: {}", name, which, trial.problem());
    if (trial.status == Status::refused) throw ConfigurationError{problem};
    throw std::runtime_error{problem};
  };
  Portrait portrait{name, run("usual")};
  settings["profile"] = "on";
  run("profiled");
  const std::vector<Profile> profiles = profiles_in(folder.path());
  if (profiles.empty())
    throw std::runtime_error{name + " allocated too little to be profiled before it was stopped"};
  portrait.profile = profiles.back();
  for (const Profile& profile : profiles) {
    const bool is_new =
        portrait.live.empty() || portrait.live.back().allocated_bytes != profile.allocated_bytes;
    if (profile.live_bytes && is_new)
      portrait.live.push_back({profile.allocated_bytes, *profile.live_bytes});
  }
  return portrait;
}

// A run with fewer than two pauses has no rate of its own.
double Portrait::allocated_bytes_per_s() const {
  const double seconds = metric("wall_s").in(result).value_or(NAN);
  return Metric{"", "allocated_bytes_per_s"}.in(result).value_or(
      static_cast<double>(profile.allocated_bytes) / seconds);
}

double Portrait::peak_live_bytes() const {
  if (live.empty()) return NAN;
  return static_cast<double>(std::ranges::max(live, {}, &LivePoint::live_bytes).live_bytes);
}

double Portrait::mean_live_bytes() const {
  double area = 0;
  LivePoint last;
  for (const LivePoint& point : live) {
    area += static_cast<double>(point.allocated_bytes - last.allocated_bytes) *
            static_cast<double>(point.live_bytes + last.live_bytes) / 2;
    last = point;
  }
  return area / static_cast<double>(last.allocated_bytes);
}

std::size_t Portrait::objects() const {
  std::size_t sum = 0;
  for (const SizeClass& size : profile.sizes) sum += size.objects;
  return sum;
}

std::size_t Portrait::stores() const {
  return std::reduce(profile.stores.begin(), profile.stores.end());
}

double Portrait::nursery_survival() const {
  if (live.empty() || live.back().allocated_bytes < kProfiledNursery) return NAN;
  double survivors = 0;
  for (std::size_t from = 0; const AgeClass& age : profile.ages) {
    if (age.up_to <= kProfiledNursery)
      survivors += age.survival * static_cast<double>(age.up_to - std::exchange(from, age.up_to));
  }
  return survivors / kProfiledNursery;
}

std::vector<Portrait> portraits_of(const Plan& plan) {
  for (const Axis& axis : plan.axes) {
    if (axis.values.size() > 1 && axis.flag != "workload")
      throw ConfigurationError{fmt::format("describe takes one {}", axis.flag)};
  }
  const std::vector<Settings> points = plan.points();
  const ProgressBar bar{"describe"};
  std::vector<Portrait> portraits;
  for (const Settings& point : points) {
    bar.show(static_cast<double>(portraits.size()) / static_cast<double>(points.size()),
             value_of(point, "workload"));
    portraits.push_back(Portrait::of(plan.subject_of(point), plan.settings_of(point)));
  }
  return portraits;
}

}  // namespace tessera::experiments
