#pragma once

#include <tessera/experiments/io/inputs.hpp>
#include <tessera/experiments/lab/sweep/job.hpp>
#include <tessera/experiments/lab/sweep/schedule.hpp>

namespace tessera::experiments {

/// A sweep on disk: its schedule, and a file for each result. A file appears whole or not at all,
/// and is never written again, so a sweep may be killed at any time.
class SweepFolder {
 public:
  /// Opens one that exists. All of these throw ConfigurationError.
  explicit SweepFolder(Path path);

  /// Starts the plan in a folder that has no results or jobs yet, or goes on with it, or extends
  /// the plan that is there. Until this is destroyed, no other process can do the same.
  SweepFolder(Path path, const Plan& plan);

  const Path& path() const { return path_; }
  const Schedule& schedule() const { return schedule_; }
  Job job(std::size_t number) const;
  Path logs_of(std::size_t job) const;

  /// Those that hold its schedule and its results.
  std::vector<Path> records() const;

  /// Refuses a folder in which the results and their tables cannot be written, or where writing
  /// them would destroy a record or one of `inputs`.
  void check_outputs(std::vector<Path> inputs) const;

  /// In the order of the jobs.
  std::vector<JobResult> results() const;

  /// False if that job already has a result from the same hardware.
  bool add(const JobResult& result) const;

 private:
  void require_own(const JobResult& result) const;

  Path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> lock_{nullptr, &std::fclose};
  Schedule schedule_;
};

}  // namespace tessera::experiments
