#include <fmt/format.h>

#include <tessera/experiments/lab/results/ranking.hpp>
#include <tessera/experiments/report/sweep/heat_map.hpp>

namespace tessera::experiments {
namespace {

std::string heap_of(const ServedPoint& served) {
  const Cell& cell = served.results->cell;
  const std::string heap =
      value_of(cell.planned.contains("heap") ? cell.planned : cell.settings, "heap");
  return heap.empty() ? "its own" : heap;
}

std::string tile_label(const CellResults& cell, const Point& value, Place place) {
  std::string label =
      fmt::format("{}{}{}", rounded(value.y), value.is_thin ? "*" : "", place.mark());
  if (std::isfinite(value.high))
    label += fmt::format("\n±{:.0f}%", 100 * (value.high / value.y - 1));
  const auto bad = std::ranges::find_if_not(cell.trials, &Trial::is_ok);
  if (bad == cell.trials.end()) return label;
  constexpr std::array kBriefly{"", "OOM", "slow", "n/a", "failed"};
  return label + (label.empty() ? "" : "\n") + kBriefly.at(static_cast<std::size_t>(bad->status));
}

}  // namespace

Figure heat_map(const Results& results, const Group& group, const Measure& measure) {
  const Flags sizes = distinct(results.plan.values_of("region-size"));
  Flags heaps;
  std::vector<const CellResults*> cells;
  double largest = 0;
  for (const ServedPoint& served : group.grid) {
    heaps.push_back(heap_of(served));
    cells.push_back(served.results);
    largest = std::fmax(largest, served.results->mean(measure.metric));
  }
  heaps = distinct(heaps);
  const double unit = largest >= 1e4 ? 1e3 : 1;  // or the numbers would not fit in the tiles
  const auto places = rank_cells(cells, measure.metric);

  Series tiles{"", Series::Style::tiles};
  for (const ServedPoint& served : group.grid) {
    const Place place = places.at(served.results);
    Point tile =
        measure.at(place_in(sizes, served.point.at("region-size")), results, *served.results, unit);
    tile.label = tile_label(*served.results, tile, place);
    tile.value = std::exchange(tile.y, place_in(heaps, heap_of(served)));
    if (place.kind != Place::unranked)
      tile.tone = std::max(1 - std::log2(place.surely_worse_by), 0.0);
    tiles.points.push_back(tile);
  }
  const std::string& name = group.name;
  return {
      fmt::format("heat-{}{}{}", measure.name, name.empty() ? "" : "-", name),
      fmt::format("Region size by heap size{}{}", name.empty() ? "" : ": ", name),
      "The darkest is the best here (★), leads (☆) or cannot be told from the leader (≈). The "
      "palest is surely twice as bad. Each mean has its 95% interval. OOM is out of memory, slow "
      "is past the time limit, and n/a is refused." +
          measure.note(),
      Scale::of_names("region size", sizes),
      Scale::of_names("heap size", heaps),
      {tiles},
      fmt::format("{}{}{}{}", name, name.empty() ? "" : ": ", measure.label,
                  unit == 1 ? "" : ", in thousands"),
      0.24 + 0.11 * static_cast<double>(heaps.size())};
}

}  // namespace tessera::experiments
