#pragma once

#include <tessera/experiments/lab/sweep/plan.hpp>

namespace tessera::experiments {

struct Cell {
  Settings planned;   // a value of each axis
  Settings settings;  // as it runs, with its heap in bytes
};

/// A CRC-32, which saved sweeps have in their ids and the names of their files.
std::uint32_t short_digest(std::string_view text);

/// A plan as jobs. Each cell has one job in every round, and each round has its own order.
struct Schedule {
  static constexpr int kFormatVersion = 1;

  /// Gives each cell its heap, which can mean finding the smallest that works.
  static Schedule of(const Plan& plan);

  /// Throws ConfigurationError.
  static Schedule from(const Json& json);
  Json to_json() const;

  /// Empty for the same plan.
  std::string difference_from(const Plan& other) const;
  const Cell& cell_of(std::size_t job) const { return cells.at(jobs.at(job)); }

  Plan plan;
  std::vector<Cell> cells;
  std::vector<std::size_t> jobs;  // each one's cell
  std::string id;                 // tells this sweep's results from any other's
};

/// The bytes of a heap such as "2x". `minimums` saves searching twice for the same work.
std::string heap_for_multiple(const Subject& subject, const Settings& cell, std::size_t unit,
                              std::map<Settings, std::size_t>& minimums);

}  // namespace tessera::experiments
