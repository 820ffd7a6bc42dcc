#pragma once

// What a person is told of a sweep, in a terminal or on a page.

#include <tessera/experiments/io/table.hpp>
#include <tessera/experiments/lab/results/results.hpp>

namespace tessera::experiments {

/// The main metrics of one kind of hardware, and how to read them. A sweep of `scale` has its own.
Table overview_table(const Results& results, const std::string& hardware);
std::string overview_legend(const Results& results, const std::string& hardware);

/// Such as "5 (1 starved) and 2 out of memory", as a link to the runs.
Json runs_cell(const CellResults& cell);

/// Each build that ran, with the configurations that it served.
std::vector<std::string> build_notes(const Results& results, const std::string& hardware);

/// What makes the figures doubtful: mixed builds, runs that were starved, and the governor.
std::vector<std::string> caveats_of(const Results& results);

/// Each distinct failure, with the first cell that had it.
std::vector<std::string> failure_notes(const Results& results);

/// Each piece of work whose runs did not all give the same checksum.
std::vector<std::string> disagreements_in(const Results& results);

/// Such as "buffers, shards 8": what every cell has in common.
std::string title_of(const Results& results);

}  // namespace tessera::experiments
