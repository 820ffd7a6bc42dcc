#include <tessera/experiments/lab/results/ranking.hpp>

namespace tessera::experiments {
namespace {

using Places = std::map<const CellResults*, Place>;

void rank_rivals(const std::vector<const CellResults*>& rivals, std::string_view metric_name,
                 Places& places) {
  const bool wants_more = metric_name == "throughput";
  const CellResults* leader = nullptr;
  double least = INFINITY;
  for (const CellResults* cell : rivals) {
    const double cost = (wants_more ? -1 : 1) * cell->mean(metric_name);
    if (cost < least && cell->count(Status::ok) == cell->trials.size()) {
      least = cost;
      leader = cell;
    }
  }
  if (leader == nullptr) return;
  bool has_rival = false;
  bool is_alone = true;
  for (const CellResults* cell : rivals) {
    if (cell == leader) continue;
    const Ratio worse =
        wants_more ? leader->over(*cell, metric_name) : cell->over(*leader, metric_name);
    if (worse.is_known()) is_alone &= worse.low() > 1;
    if (!worse.has_interval()) continue;
    has_rival = true;
    if (worse.low() > 1) {
      places[cell] = {Place::behind, worse.low()};
    } else if (cell->count(Status::ok) == cell->trials.size()) {
      places[cell] = {Place::tied};
    }
  }
  if (has_rival) places[leader] = {is_alone ? Place::best : Place::leading};
}

}  // namespace

Places rank_cells(std::span<const CellResults* const> cells, std::string_view metric_name) {
  Places places;
  std::map<Settings, std::vector<const CellResults*>> by_work;
  for (const CellResults* cell : cells) {
    places[cell] = {};
    by_work[work_in(cell->cell.settings)].push_back(cell);
  }
  for (const auto& [work, rivals] : by_work) rank_rivals(rivals, metric_name, places);
  return places;
}

}  // namespace tessera::experiments
