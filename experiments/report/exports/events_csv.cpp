#include <set>

#include <tessera/experiments/io/table.hpp>
#include <tessera/experiments/report/exports/exports.hpp>

namespace tessera::experiments {

std::string events_csv(const Log& log) {
  Row heading{"event",
              "kind",
              "start_s",
              "duration_ms",
              "thread",
              "id",
              "cause",
              "time_to_safepoint_ms",
              "heap_before_bytes",
              "heap_after_bytes",
              "copied_bytes",
              "promoted_bytes",
              "workers",
              "work_ms",
              "critical_path_ms"};
  std::set<std::string> figures;
  for (const PauseRecord& pause : log.history.pauses) {
    for (const auto& [name, value] : pause.figures) figures.insert(name);
  }
  for (const std::string& name : figures) heading.emplace_back("figure_" + name);
  std::vector<std::pair<Clock::time_point, std::string>> lines;
  for (const PauseRecord& pause : log.history.pauses) {
    const Parallelism parallelism = Parallelism::of(pause);
    Row row{"pause",
            name_of(pause.kind, kPauseKindNames),
            log.seconds(pause.start),
            in_milliseconds(pause.duration),
            pause.last_thread,
            pause.id,
            name_of(pause.cause, kCauseNames),
            in_milliseconds(pause.time_to_safepoint),
            pause.bytes_before(log.heap.region_size),
            pause.bytes_after(log.heap.region_size),
            pause.copied_bytes,
            pause.promoted_bytes,
            parallelism.workers_came,
            in_milliseconds(parallelism.work),
            in_milliseconds(parallelism.critical_path)};
    for (const std::string& name : figures)
      row.emplace_back(pause.figures.contains(name) ? pause.figures.at(name) : NAN);
    lines.emplace_back(pause.start, csv_line(row));
  }
  for (const StallRecord& stall : log.history.stalls) {
    Row row{"stall", name_of(stall.kind, kStallKindNames), log.seconds(stall.start),
            in_milliseconds(stall.duration), stall.thread};
    row.resize(heading.size());
    lines.emplace_back(stall.start, csv_line(row));
  }
  std::ranges::sort(lines);
  std::string text = csv_line(heading);
  for (const auto& [start, line] : lines) text += line;
  return text;
}

}  // namespace tessera::experiments
