#pragma once

#include <tessera/experiments/lab/repeats.hpp>
#include <tessera/experiments/lab/sweep/sweep_folder.hpp>

namespace tessera::experiments {

/// One cell of a sweep on one kind of hardware, with one build.
struct CellResults : Repeats {
  Cell cell;
  std::string hardware;           // with the binaries, if it has had several builds
  std::vector<std::size_t> jobs;  // each trial's
  std::string anchor;             // of its runs on a page
};

/// A value of every axis, with the cell that serves it.
struct ServedPoint {
  Settings point;
  const CellResults* results = nullptr;
};

struct Results {
  explicit Results(const SweepFolder& folder);

  /// Those whose value is not the same at every point.
  std::vector<std::string> varied_axes() const;
  std::string throughput_unit() const;

  /// Such as "mark-sweep, heap 2x": what sets a cell apart from the others.
  std::string name_of(const CellResults& cell) const;

  /// These two are in the order of the plan.
  std::vector<ServedPoint> points_on(const std::string& hardware) const;
  std::vector<const CellResults*> cells_on(const std::string& hardware) const;

  bool has_paced_cell() const;
  bool has_unpaced_cell() const;

  Plan plan;
  std::map<std::string, Json> machines;  // by their hardware
  std::vector<CellResults> cells;        // with those that have failed, or have not run
  bool has_several_builds = false;       // on one kind of hardware

 private:
  std::vector<std::pair<Settings, std::size_t>> served_;  // each point, with its cell's number
};

}  // namespace tessera::experiments
