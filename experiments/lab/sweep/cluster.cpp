#include <set>

#include <fmt/format.h>

#include <tessera/experiments/io/table.hpp>
#include <tessera/experiments/lab/sweep/cluster.hpp>
#include <tessera/experiments/lab/sweep/sweep_command.hpp>

namespace tessera::experiments {
namespace {

constexpr std::size_t kLargestArray = 1000;  // Slurm's default limit

std::string slurm_script(const SweepFolder& folder) {
  const std::size_t jobs = folder.schedule().jobs.size();
  const std::size_t tasks = std::min(jobs, kLargestArray);
  Duration longest{};
  for (const Cell& cell : folder.schedule().cells) {
    RunPlan timing;
    apply_settings(work_in(cell.settings), timing);
    longest = std::max(longest, timing.warmup + timing.duration);
  }
  const double seconds_each =
      folder.schedule().plan.subject.time_limit_s + 60 + in_seconds(longest);
  return fmt::format(R"(#!/bin/sh
#SBATCH --job-name=tessera-{id}
#SBATCH --array=1-{tasks}
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time={minutes}
set -eu
cd {folder}
mkdir -p returned
sed -n "${{SLURM_ARRAY_TASK_ID}}~{tasks}p" jobs.txt | sh >>"returned/${{SLURM_ARRAY_TASK_ID}}.jsonl"
)",
                     fmt::arg("id", printable(folder.schedule().id)), fmt::arg("tasks", tasks),
                     fmt::arg("minutes", std::ceil(static_cast<double>(divide_up(jobs, tasks)) *
                                                   seconds_each / 60)),
                     fmt::arg("folder", shell_word(absolute(folder.path()))));
}

struct Merged {
  std::size_t added = 0;
  std::size_t known = 0;
  std::size_t bad = 0;

  void add_file(const SweepFolder& folder, const std::string& path) {
    std::ifstream file = open_input(path);
    std::size_t number = 1;
    for (std::string line; std::getline(file, line); ++number) {
      if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
      try {
        ++(folder.add(JobResult::from(Json::parse(line, nullptr, false))) ? added : known);
      } catch (const std::exception& error) {
        if (++bad <= 10)
          warn(printable(fmt::format("{}:{}: left out: {:.200}", path, number, error.what())));
      }
    }
  }
};

}  // namespace

void write_job_lists(const SweepFolder& folder, const std::string& command) {
  const std::size_t jobs = folder.schedule().jobs.size();
  const Inputs records{folder.records()};
  for (const char* list : {"jobs.txt", "slurm.sh"}) records.check_output(folder.path() / list);
  std::string lines;
  for (std::size_t job = 0; job < jobs; ++job)
    lines += fmt::format("{} job {}\n", shell_word(command),
                         shell_word(to_text(folder.job(job).to_json())));
  write_text(folder.path() / "jobs.txt", lines);
  write_text(folder.path() / "slurm.sh", slurm_script(folder));
  print(
      fmt::format("Wrote {0}. With GNU parallel:\n"
                  "  parallel --jobs 1 --sshlogin HOST,HOST < {1}/jobs.txt > results.jsonl\n"
                  "  tessera merge {1} results.jsonl\n"
                  "With Slurm:\n"
                  "  sbatch --wait {1}/slurm.sh\n"
                  "  tessera merge {1}\n",
                  counted(jobs, "job"), shell_word(folder.path())));
}

ExitStatus job_command(const std::string& text) {
  Job job;
  try {
    job = Job::from(Json::parse(text));
  } catch (const Json::exception& error) {
    throw ConfigurationError{fmt::format("this is not a job from jobs.txt: {}", error.what())};
  }
  const TemporaryFolder logs;
  print(to_text(JobResult::of(job, logs.path()).to_json()) + '\n');
  return kSuccess;
}

ExitStatus merge_command(const Path& sweep, std::vector<std::string> files) {
  const SweepFolder folder{sweep};
  if (files.empty()) {
    if (!is_directory(sweep / "returned")) throw ConfigurationError{"name the files to merge"};
    for (const Path& file : std::filesystem::directory_iterator{sweep / "returned"})
      files.push_back(file);
    std::ranges::sort(files);
  }
  folder.check_outputs({files.begin(), files.end()});
  Merged merged;
  for (const std::string& file : files) merged.add_file(folder, file);
  std::set<std::size_t> done;
  for (const JobResult& result : folder.results()) done.insert(result.number);
  print(fmt::format(
      "Added {}, and left out {} of jobs that had one and {} that were bad. Still to run: {}.\n\n",
      counted(merged.added, "result"), merged.known, merged.bad,
      counted(folder.schedule().jobs.size() - done.size(), "job")));
  const ExitStatus status = conclude(folder);
  return merged.bad != 0 ? kBadUsage : status;
}

}  // namespace tessera::experiments
