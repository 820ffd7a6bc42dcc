#include <fmt/format.h>

#include <tessera/experiments/io/table.hpp>
#include <tessera/experiments/lab/sweep/job.hpp>

namespace tessera::experiments {

Job Job::from(const Json& json) {
  return {json.at("sweep").get<std::string>(), json.at("job").get<std::size_t>(),
          json.at("subject").get<Subject>(), json.at("settings").get<Settings>()};
}

Json Job::to_json() const {
  return {{"sweep", sweep}, {"job", number}, {"settings", settings}, {"subject", subject}};
}

JobResult JobResult::of(const Job& job, const Path& folder) {
  JobResult result{job.sweep, job.number, job.settings, machine_json(Machine::describe())};
  result.binaries = binaries_for(job.subject, job.settings);
  result.trial = run_trial(job.subject, job.settings, folder);
  add_logged_binaries(result.binaries, result.trial);
  return result;
}

JobResult JobResult::from(const Json& json) {
  if (!json.is_object() || json.value("format", "") != "tessera-job")
    throw ConfigurationError{"this is not the whole line that a job prints"};
  if (json.at("format_version") > kFormatVersion)
    throw ConfigurationError{"its format is newer than this version of Tessera"};
  const auto* status = std::ranges::find(kStatusNames, json.at("status").get<std::string>());
  if (status == kStatusNames.end()) throw ConfigurationError{"its status is unknown"};
  JobResult result{json.at("sweep").get<std::string>(), json.at("job").get<std::size_t>(),
                   json.at("settings").get<Settings>(), json.at("machine")};
  result.trial.status = static_cast<Status>(status - kStatusNames.begin());
  result.trial.message = json.at("message").get<std::string>();
  result.trial.result = json.at("result");
  result.binaries = json.value("binaries", unrecorded_binaries());
  return result;
}

Json JobResult::to_json() const {
  return {{"format", "tessera-job"},  {"format_version", kFormatVersion},
          {"sweep", sweep},           {"job", number},
          {"settings", settings},     {"machine", machine},
          {"binaries", binaries},     {"status", name_of(trial.status, kStatusNames)},
          {"message", trial.message}, {"result", trial.result}};
}

// The kernel keeps a slightly different part of the memory at each boot, hence the rounding.
std::string JobResult::hardware() const {
  return fmt::format("{}, {}, {:.0f} GiB", machine.at("cpu").get<std::string>(),
                     counted(machine.at("cores").get<std::size_t>(), "core"),
                     machine.at("memory_bytes").get<double>() / 1_GiB);
}

}  // namespace tessera::experiments
