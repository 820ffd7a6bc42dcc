#include <fmt/format.h>

#include <tessera/experiments/report/run/region_map.hpp>

namespace tessera::experiments {
namespace {

using Style = Series::Style;

std::vector<const Census*> frames_of(const Log& log) {
  constexpr std::size_t kMostFrames = 400;
  const std::vector<Census>& all = log.history.censuses;
  std::vector<const Census*> frames;
  // The step is odd, or it could pass over every census that follows a sweep.
  for (std::size_t i = 0; i < all.size(); i += divide_up(all.size(), kMostFrames) | 1)
    frames.push_back(&all[i]);
  return frames;
}

std::size_t fullest_of(const std::vector<const Census*>& frames) {
  const auto free_regions = [](const Census* census) {
    return std::ranges::count(census->kinds, 'f');
  };
  return static_cast<std::size_t>(std::ranges::min_element(frames, {}, free_regions) -
                                  frames.begin());
}

Json region_film(const Log& log) {
  const std::vector<const Census*> frames = frames_of(log);
  Json film{{"first", fullest_of(frames)}};
  const Window window = log.measured();
  for (const Census* census : frames) {
    film["frames"].push_back({{"seconds", log.seconds(census->at)},
                              {"remark", window.holds(census->at) ? "" : ", not measured"},
                              {"kinds", census->kinds},
                              {"fill", census->fill}});
  }
  return film;
}

Figure fullest_region_map(const Log& log) {
  const std::vector<const Census*> frames = frames_of(log);
  const std::string& kinds = frames[fullest_of(frames)]->kinds;
  const auto columns = static_cast<std::size_t>(std::sqrt(2 * kinds.size())) + 1;
  Figure figure{.name = "regions",
                .x = {.label = "column", .least = -0.5, .most = static_cast<double>(columns) - 0.5},
                .y = {.label = "row",
                      .least = static_cast<double>(divide_up(kinds.size(), columns)) - 0.5,
                      .most = -0.5},
                .height = 0.55};
  for (const std::string_view kind : kRegionKindNames) {
    Series& series =
        figure.series.emplace_back(Series{std::string{kind}, Style::squares, figure.series.size()});
    for (std::size_t i = 0; i < kinds.size(); ++i) {
      const std::size_t row = i / columns;
      if (kinds[i] == kind.front())
        series.points.push_back({static_cast<double>(i % columns), static_cast<double>(row)});
    }
  }
  return figure;
}

}  // namespace

void add_region_map(Page& page, const Log& log) {
  if (log.history.censuses.empty()) return;
  const std::size_t stride = std::ranges::max(log.history.censuses, {}, &Census::stride).stride;
  page.add_heading("The regions");
  page.add_paragraph(
      fmt::format("At the start of a pause, or after a sweep, in the order of their addresses. The "
                  "solid part of each is filled.{}",
                  stride == 1 ? "" : fmt::format(" One region in {} is shown.", stride)));
  page.add_region_player(region_film(log), fullest_region_map(log));
}

}  // namespace tessera::experiments
