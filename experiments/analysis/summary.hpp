#pragma once

#include <tessera/experiments/analysis/window.hpp>
#include <tessera/runtime/events/parallelism.hpp>

namespace tessera::experiments {

inline constexpr std::array<int, 4> kUtilisationWidthsMs{1, 10, 100, 1000};

/// What a region size does to a heap: means over a window. docs/command.md defines each.
struct RegionUse {
  double humongous_share = 0;
  double tail_waste_bytes = 0;
  double remembered_bytes = 0;
  double regions_per_worker = 0;
  double footprint_bytes = 0;
};

/// The sums over the evacuations that ran beside the program.
struct EvacuationCosts {
  std::size_t count = 0;
  std::size_t heals = 0;
  double duration_ms = 0;
  double background_ms = 0;
  double assists_ms = 0;
  double healing_ms = 0;
};

/// What went from one memory node to another, and out of how much.
struct NodeTraffic {
  std::size_t allocated_bytes = 0;
  std::size_t allocated_across_bytes = 0;
  std::size_t copied_bytes = 0;
  std::size_t copied_across_bytes = 0;

  double allocated_share() const { return share(allocated_across_bytes, allocated_bytes); }
  double copied_share() const { return share(copied_across_bytes, copied_bytes); }

 private:
  static double share(std::size_t part, std::size_t whole) {
    return part == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
  }
};

struct HeapShape {
  std::size_t size = 0;
  std::size_t region_size = 0;
  unsigned workers = 1;
};

/// What happened in a window, be it of a workload in this process or of a program's event log.
struct Summary {
  Summary() = default;
  Summary(const History& history, Window window, HeapShape heap);

  std::size_t count(PauseKind kind) const {
    return pauses_by_kind.at(static_cast<std::size_t>(kind));
  }

  double wall_s = 0;
  double cpu_s = 0;  // zero if there were no requests
  Distribution steps, pauses, stalls, safepoints;
  std::array<std::size_t, kPauseKindNames.size()> pauses_by_kind{};
  std::size_t mark_cycles = 0;
  std::size_t promoted_bytes = 0;  // by copying, or in place
  EvacuationCosts evacuations;
  std::array<std::optional<double>, kUtilisationWidthsMs.size()> utilisation{};
  Parallelism parallelism;                      // the sums of its three times
  std::optional<double> allocated_bytes_per_s;  // from the first pause to the last
  std::optional<RegionUse> regions;             // if there was a census
  std::optional<NodeTraffic> across_nodes;      // if the heap could count it
  Figures collector_figures;  // each as the last pause that had it left it, even after the window
};

}  // namespace tessera::experiments
