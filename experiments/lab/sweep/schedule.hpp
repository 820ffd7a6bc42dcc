#pragma once

#include <random>

#include <tessera/experiments/lab/sweep/cell.hpp>
#include <tessera/experiments/lab/sweep/plan.hpp>

namespace tessera::experiments {

/// A CRC-32, which saved sweeps have in their ids and the names of their files.
std::uint32_t short_digest(std::string_view text);

/// A plan as jobs, in rounds. A cell has one job in a round at most, and each round has its own
/// order. Cells and jobs are only ever added, so a result keeps its meaning.
struct Schedule {
  static constexpr int kFormatVersion = 2;

  static Schedule of(const Plan& plan);

  /// Throws ConfigurationError.
  static Schedule from(const Json& json);
  Json to_json() const;

  /// Empty if the other plan has all that this one has, with the same meaning.
  std::string obstacle_to(const Plan& wider) const;

  /// Adds what such a plan has besides.
  void extend(const Plan& wider);

  const Cell& cell_of(std::size_t job) const { return cells.at(jobs.at(job)); }

  Plan plan{.runs = 0};
  std::vector<Cell> cells;
  std::vector<std::size_t> jobs;    // each one's cell
  std::vector<std::size_t> rounds;  // each job's
  std::string id;                   // tells this sweep's results from any other's

 private:
  void add_rounds(unsigned count, std::size_t first_cell, std::mt19937& random);
};

}  // namespace tessera::experiments
