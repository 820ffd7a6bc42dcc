#pragma once

#include <tessera/experiments/io/table.hpp>
#include <tessera/experiments/lab/results/results.hpp>

namespace tessera::experiments {

/// Everything else over the plan's baseline, on one kind of hardware.
class Comparison {
 public:
  Comparison(const Results& results, const std::string& hardware);

  /// As it is for a plan with no baseline.
  bool is_empty() const { return contenders_.empty(); }

  /// Such as "Ratios to usual".
  std::string title() const;

  /// For a person: a row for each contender and workload, and for the geometric mean.
  Table table() const;
  static constexpr std::size_t kLabelColumns = 2;

  /// A sentence for each contender on what is more than noise, and how to read the table.
  std::vector<std::string> verdicts() const;
  std::string legend() const;

  /// For a CSV: a row for each ratio.
  static Row csv_heading();
  std::vector<Row> csv_rows() const;

 private:
  struct Line {
    std::string workload;
    std::vector<Ratio> ratios;             // by metric
    std::vector<std::size_t> workloads{};  // that each has in it, for the geometric mean
    bool was_interleaved = true;
    std::string failures{};
    const CellResults* cell = nullptr;
  };

  struct Contender {
    std::string name;
    std::vector<Line> lines{};
  };

  Line line_for(std::string workload, const CellResults& cell, const CellResults& base) const;
  Line geometric_mean_of(const std::vector<Line>& lines) const;

  std::string hardware_;
  std::string baseline_;
  std::vector<std::string> metrics_;
  std::vector<Contender> contenders_;
};

}  // namespace tessera::experiments
