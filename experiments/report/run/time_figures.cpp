#include <fmt/format.h>

#include <tessera/experiments/report/run/time_figures.hpp>

namespace tessera::experiments {
namespace {

using Style = Series::Style;

double in_mebibytes(std::size_t bytes) { return static_cast<double>(bytes) / 1_MiB; }

/// `note_on` describes one of the records, and is asked only about the points that are kept.
Figure over_time(const Log& log, Figure figure,
                 const std::function<std::string(std::size_t)>& note_on = {}) {
  constexpr std::size_t kZoomedColumns = 5000;
  figure.is_over_time = true;
  figure.x = {.label = "time (s)", .most = std::max(log.seconds(log.span.end), 1e-3)};
  const Window window = log.measured();
  for (const Window outside : {Window{log.span.start, window.start}, {window.end, log.span.end}}) {
    if (outside.length() > Duration{})
      figure.greyed.emplace_back(log.seconds(outside.start), log.seconds(outside.end));
  }
  bool is_thinned = false;
  for (Series& series : figure.series) {
    is_thinned |= thin_out(series.points, kZoomedColumns);
    for (Point& point : series.points) point.note = note_on ? note_on(point.record) : "";
  }
  if (is_thinned) figure.caption += " Where points are dense, the highest and the lowest are kept.";
  return figure;
}

std::string pause_note(const Log& log, const PauseRecord& pause, bool is_measured) {
  return fmt::format(
      "{} pause {} at {:.4f} s{}: {} ms, of which {} to stop. Cause {}; {} → {}; {} copied, {} "
      "promoted.",
      name_of(pause.kind, kPauseKindNames), pause.id, log.seconds(pause.start),
      is_measured ? "" : ", not measured", rounded(in_milliseconds(pause.duration)),
      rounded(in_milliseconds(pause.time_to_safepoint)), name_of(pause.cause, kCauseNames),
      format_size(pause.bytes_before(log.heap.region_size)),
      format_size(pause.bytes_after(log.heap.region_size)), format_size(pause.copied_bytes),
      format_size(pause.promoted_bytes + pause.promoted_in_place_bytes));
}

Figure pauses_over_time(const Log& log) {
  Figure figure{"pauses",
                "Pauses over time",
                "Each pause, from the request to stop until the threads go on.",
                {},
                {.label = "pause (ms)", .is_log = true}};
  if (const std::optional<Duration> goal = log.pause_goal()) figure.goal = in_milliseconds(*goal);
  for (const std::string_view kind : kPauseKindNames)
    figure.series.push_back({std::string{kind}, Style::dots, figure.series.size()});
  figure.series[static_cast<std::size_t>(PauseKind::full)].style = Style::markers;
  figure.series.push_back({"not measured", Style::unmeasured});
  const Window window = log.measured();
  const std::vector<PauseRecord>& pauses = log.history.pauses;
  for (std::size_t i = 0; i < pauses.size(); ++i) {
    Series& series = window.holds(pauses[i].start)
                         ? figure.series[static_cast<std::size_t>(pauses[i].kind)]
                         : figure.series.back();
    series.points.push_back({.x = log.seconds(pauses[i].start),
                             .y = std::max(in_milliseconds(pauses[i].duration), 1e-3),
                             .record = i});
  }
  if (!figure.series.back().points.empty())
    figure.caption +=
        " A ring is one of the warm-up, or the collection after the clock has stopped.";
  return over_time(log, std::move(figure), [&](std::size_t i) {
    return pause_note(log, pauses[i], window.holds(pauses[i].start));
  });
}

Figure occupancy(const Log& log) {
  Series used{"all", Style::trace};
  Series old{"old", Style::line, 0};
  Series humongous{"humongous", Style::line, 1};
  for (const PauseRecord& pause : log.history.pauses) {
    const double end = log.seconds(pause.start + pause.duration);
    const auto bytes_of = [&](RegionKind kind) {
      const std::size_t holes = kind == RegionKind::old ? pause.hole_bytes_after : 0;
      return in_mebibytes(less_by(pause.regions_after[kind] * log.heap.region_size, holes));
    };
    used.points.push_back(
        {log.seconds(pause.start), in_mebibytes(pause.bytes_before(log.heap.region_size))});
    used.points.push_back({end, in_mebibytes(pause.bytes_after(log.heap.region_size))});
    old.points.push_back({end, bytes_of(RegionKind::old)});
    humongous.points.push_back({end, bytes_of(RegionKind::humongous)});
  }
  Figure figure{"occupancy",
                "Heap occupancy",
                "All regions in use, less their holes, before and after each pause, and the old "
                "and humongous ones after it. The top is the whole heap.",
                {},
                {.label = "in use (MiB)", .most = in_mebibytes(log.largest_heap())}};
  for (Series* series : {&used, &old, &humongous}) {
    if (std::ranges::any_of(series->points, [](const Point& point) { return point.y != 0; }))
      figure.series.push_back(std::move(*series));
  }
  return over_time(log, std::move(figure));
}

/// Pauses that follow each other closely are taken together, or their rates would be mere noise.
Figure rates(const Log& log) {
  const Duration least = log.span.length() / 200;
  Series allocation{"allocation", Style::line, 0};
  Series promotion{"promotion", Style::line, 1};
  Clock::time_point from = log.span.start;
  std::size_t allocated = 0;
  std::size_t promoted = 0;
  const Window window = log.measured();
  double highest = 0;
  for (const PauseRecord& pause : log.history.pauses) {
    allocated += pause.allocated_bytes;
    promoted += pause.promoted_bytes + pause.promoted_in_place_bytes;
    const bool collects_young = pause.kind <= PauseKind::mixed ||
                                pause.kind == PauseKind::counting || pause.kind == PauseKind::full;
    if (!collects_young || pause.start - from <= least) continue;
    const double seconds = in_seconds(pause.start - from);
    for (const Clock::time_point edge : {from, pause.start}) {
      allocation.points.push_back({log.seconds(edge), in_mebibytes(allocated) / seconds});
      promotion.points.push_back({log.seconds(edge), in_mebibytes(promoted) / seconds});
    }
    if (window.holds(from))
      highest = std::max(highest, in_mebibytes(std::max(allocated, promoted)) / seconds);
    from = pause.start;
    allocated = promoted = 0;
  }
  Figure figure{"rates",
                "Allocation and promotion",
                "Means from one pause to a later one. Promotion is by copying, or in place.",
                {},
                {"rate (MiB/s)"},
                {allocation}};
  // Building the data can be ten times as fast as the work that is measured.
  if (highest > 0) figure.y.most = 1.3 * highest;
  if (std::ranges::any_of(promotion.points, [](const Point& point) { return point.y != 0; }))
    figure.series.push_back(promotion);
  return over_time(log, std::move(figure));
}

Figure marking_cycles(const Log& log) {
  Figure figure{
      "cycles",
      "Marking cycles",
      "Each from its start to its end, at the height of what it marked. A minor one covers "
      "only the newest old regions.",
      {},
      {"marked (MiB)"},
      {{"major", Style::spans, 0}, {"minor", Style::spans, 2}, {"abandoned", Style::spans, 1}}};
  const auto kind_of = [](const CycleRecord& cycle) {
    return cycle.abandoned ? 2U : cycle.minor ? 1U : 0U;
  };
  const std::vector<CycleRecord>& cycles = log.history.cycles;
  for (std::size_t i = 0; i < cycles.size(); ++i) {
    figure.series[kind_of(cycles[i])].points.push_back({.x = log.seconds(cycles[i].start),
                                                        .y = in_mebibytes(cycles[i].marked_bytes),
                                                        .length = in_seconds(cycles[i].duration),
                                                        .record = i});
  }
  return over_time(log, figure, [&](std::size_t i) {
    return fmt::format("{} cycle {} at {:.4f} s: {} ms, and {} marked.",
                       figure.series[kind_of(cycles[i])].name, cycles[i].id,
                       log.seconds(cycles[i].start), rounded(in_milliseconds(cycles[i].duration)),
                       format_size(cycles[i].marked_bytes));
  });
}

Figure young_freed(const Log& log) {
  Figure figure{"freed",
                "What young pauses freed",
                "The share of the young generation's bytes that did not survive. It is zero where "
                "the regions became old in place.",
                {},
                {.label = "freed (%)", .least = -3, .most = 103},
                {{"young", Style::dots, 0}, {"mixed", Style::dots, 1}}};
  for (const PauseRecord& pause : log.history.pauses) {
    if (pause.young_bytes == 0 || pause.kind > PauseKind::mixed) continue;
    const double survived =
        static_cast<double>(pause.young_survived_bytes) / static_cast<double>(pause.young_bytes);
    figure.series[static_cast<std::size_t>(pause.kind)].points.push_back(
        {log.seconds(pause.start), 100 * (1 - survived)});
  }
  return over_time(log, std::move(figure));
}

Figure evacuations(const Log& log) {
  Figure figure{
      "evacuations",
      "Evacuations beside the program",
      "How long each lasted, and the time that went into it. Assists and healing, which is "
      "the load barrier's slow path, are the program's own time, over all its threads.",
      {},
      {.label = "time (ms)", .is_log = true}};
  for (const auto& [name, time] : {std::pair{"duration", &EvacuationRecord::duration},
                                   {"background", &EvacuationRecord::background},
                                   {"assists", &EvacuationRecord::assists},
                                   {"healing", &EvacuationRecord::healing}}) {
    Series series{name, Style::dots, figure.series.size()};
    for (const EvacuationRecord& record : log.history.evacuations) {
      if (record.*time != Duration{})
        series.points.push_back({log.seconds(record.start), in_milliseconds(record.*time)});
    }
    figure.series.push_back(std::move(series));
  }
  return over_time(log, std::move(figure));
}

}  // namespace

std::vector<Figure> time_figures(const Log& log) {
  return {pauses_over_time(log), occupancy(log),   rates(log),
          marking_cycles(log),   evacuations(log), young_freed(log)};
}

}  // namespace tessera::experiments
