#pragma once

#include <tessera/experiments/lab/results/results.hpp>

namespace tessera::experiments {

/// How a cell stands in one metric, among the cells that do the same work.
struct Place {
  enum Kind : std::uint8_t {
    unranked,  // it has no rival, or too few runs
    best,      // clearly ahead of every other
    leading,   // ahead, but not clearly of all
    tied,      // it cannot be told from the leader
    behind,
  };

  Kind kind = unranked;
  double surely_worse_by = 1;  // than the leader: the near end of their ratio's interval

  /// To follow a number.
  std::string_view mark() const { return std::array{"", " ★", " ☆", " ≈", ""}.at(kind); }
};

/// Less is better, except in throughput. Only a cell whose runs all ended well can lead.
std::map<const CellResults*, Place> rank_cells(std::span<const CellResults* const> cells,
                                               std::string_view metric_name);

inline constexpr std::string_view kRankingNote =
    "Of the cells that do the same work, ★ is clearly the best, ☆ leads but not clearly, and ≈\n"
    "cannot be told from the leader.";

}  // namespace tessera::experiments
