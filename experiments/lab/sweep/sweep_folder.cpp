#include <set>

#include <fmt/format.h>
#include <sys/file.h>

#include <tessera/experiments/io/table.hpp>
#include <tessera/experiments/lab/sweep/sweep_folder.hpp>

namespace tessera::experiments {
namespace {

constexpr const char* kScheduleFile = "sweep.json";
constexpr const char* kLockFile = "sweep.lock";

/// Gives any error the file's name.
template <class Read>
auto read_json_file(const Path& file, Read read) {
  const std::string text = read_text(file, 256_MiB);
  try {
    return read(Json::parse(text));
  } catch (const std::exception& error) {
    throw ConfigurationError{fmt::format("{}: {}", file.string(), error.what())};
  }
}

std::set<Path> result_files(const Path& sweep) {
  std::set<Path> files;
  std::error_code none_yet;
  for (const Path& file : std::filesystem::directory_iterator{sweep / "results", none_yet}) {
    if (file.extension() == ".json") files.insert(file);
  }
  return files;
}

}  // namespace

SweepFolder::SweepFolder(Path path) : path_{std::move(path)} {
  if (!exists(path_ / kScheduleFile))
    throw ConfigurationError{fmt::format("{:?} is not the folder of a sweep", path_.string())};
  schedule_ = read_json_file(path_ / kScheduleFile, Schedule::from);
}

SweepFolder::SweepFolder(Path path, const Plan& plan) : path_{std::move(path)} {
  const auto refuse = [&](std::string_view reason) {
    throw ConfigurationError{fmt::format("{:?} {}", path_.string(), reason)};
  };
  make_folder(path_);
  if (!exists(path_ / kLockFile) && !exists(path_ / kScheduleFile) && !is_empty(path_))
    refuse("has other files in it; choose a new or empty folder");
  lock_.reset(std::fopen((path_ / kLockFile).c_str(), "ae"));
  if (!lock_) refuse("cannot be written: " + std::generic_category().message(errno));
  // Any other error means a file system with no locks, as some clusters have.
  if (flock(fileno(lock_.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    refuse("is in use by a sweep that is still running");

  check_outputs(plan.files);
  const Inputs inputs{plan.files};
  for (const char* file : {kScheduleFile, "jobs.txt", "slurm.sh"}) inputs.spare(path_ / file);
  inputs.spare_folder(path_ / "logs");  // Each run empties its own part of it.

  std::string obstacle = "there is no plan";
  if (exists(path_ / kScheduleFile)) {
    schedule_ = read_json_file(path_ / kScheduleFile, Schedule::from);
    obstacle = schedule_.obstacle_to(plan);
  }
  if (!obstacle.empty() && (exists(path_ / "results") || exists(path_ / "jobs.txt"))) {
    refuse(printable(fmt::format(
        "holds the results or jobs of another plan ({}); choose another folder, or extend that "
        "plan by more runs or more values beside its own",
        obstacle)));
  }
  const std::string before = to_text(schedule_.to_json(), 1);
  if (obstacle.empty()) {
    schedule_.extend(plan);
  } else {
    schedule_ = Schedule::of(plan);
  }
  if (const std::string text = to_text(schedule_.to_json(), 1); text != before)
    write_text(path_ / kScheduleFile, text + '\n');
  schedule_ = read_json_file(path_ / kScheduleFile, Schedule::from);
}

Job SweepFolder::job(std::size_t number) const {
  const Cell& cell = schedule_.cell_of(number);
  return {schedule_.id, number, schedule_.plan.subject_of(cell.planned), cell.settings};
}

Path SweepFolder::logs_of(std::size_t job) const {
  return path_ / "logs" / fmt::format("{:05}", job);
}

std::vector<Path> SweepFolder::records() const {
  std::vector<Path> files{path_ / kScheduleFile};
  std::ranges::copy(result_files(path_), std::back_inserter(files));
  return files;
}

void SweepFolder::check_outputs(std::vector<Path> inputs) const {
  std::ranges::move(records(), std::back_inserter(inputs));
  const Inputs all{inputs};
  for (const char* table : {"runs.csv", "cells.csv", "ratios.csv"}) all.check_output(path_ / table);
  if (exists(path_ / "results")) require_writable_folder(path_ / "results");
}

std::vector<JobResult> SweepFolder::results() const {
  const std::set<Path> files = result_files(path_);
  std::vector<JobResult> results;
  results.reserve(files.size());
  for (const Path& file : files) {
    results.push_back(read_json_file(file, [&](const Json& json) {
      JobResult result = JobResult::from(json);
      require_own(result);
      return result;
    }));
  }
  return results;
}

bool SweepFolder::add(const JobResult& result) const {
  require_own(result);
  const Path file =
      path_ / "results" /
      fmt::format("{:05}-{:08x}.json", result.number, short_digest(result.hardware()));
  if (exists(file)) return false;
  make_folder(file.parent_path());
  write_text(file, to_text(result.to_json()) + '\n');
  return true;
}

void SweepFolder::require_own(const JobResult& result) const {
  if (result.sweep != schedule_.id || result.number >= schedule_.jobs.size())
    throw ConfigurationError{"this is a result of another sweep"};
}

}  // namespace tessera::experiments
