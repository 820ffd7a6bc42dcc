#pragma once

#include <tessera/experiments/io/table.hpp>
#include <tessera/experiments/lab/sweep/results.hpp>

namespace tessera::experiments {

/// For a CSV: every metric of each run, and of each cell with its interval.
Table runs_table(const Results& results);
Table cells_table(const Results& results);

/// For a person: the main metrics of one kind of hardware.
Table overview_table(const Results& results, const std::string& hardware);

/// Each distinct failure, with the first cell that had it.
std::vector<std::string> failure_notes(const Results& results);

/// Such as "buffers, shards 8": what every cell has in common.
std::string title_of(const Results& results);

inline constexpr std::string_view kBoundNote =
    "A bound is predicted from the recorded work and critical path, and was not measured.";
inline constexpr std::string_view kBuildsNote =
    "The runs were made with different binaries, so each build has its own table. For one whole\n"
    "table, sweep into a new folder.";
inline constexpr std::string_view kOverviewNote =
    "Means, with 95% confidence intervals. The overhead is a lower bound: the time for a unit of\n"
    "work, over the least that any cell of the same work took outside its pauses.";

}  // namespace tessera::experiments
