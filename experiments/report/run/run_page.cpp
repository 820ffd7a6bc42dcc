#include <fmt/format.h>
#include <fmt/ranges.h>

#include <tessera/experiments/analysis/summary_output.hpp>
#include <tessera/experiments/report/run/region_map.hpp>
#include <tessera/experiments/report/run/run_page.hpp>
#include <tessera/experiments/report/run/slow_steps.hpp>
#include <tessera/experiments/report/run/time_figures.hpp>
#include <tessera/experiments/report/run/window_figures.hpp>

namespace tessera::experiments {
namespace {

template <class Record>
std::size_t count_over(Duration goal, const std::vector<Record>& records, Window window) {
  return static_cast<std::size_t>(std::ranges::count_if(records, [&](const Record& record) {
    return window.holds(record.start) && record.duration > goal;
  }));
}

void add_verdict(Page& page, const Log& log, const Summary& summary) {
  const std::string pauses = counted(summary.pauses.count, "pause");
  const std::string longest = rounded(summary.pauses.max);
  const std::optional<Duration> goal = log.pause_goal();
  if (summary.pauses.count == 0) return page.add_verdict("There was no pause to measure.", true);
  if (!goal) {
    return page.add_verdict(
        fmt::format("There was no pause goal to meet. The longest of {} took {} ms.", pauses,
                    longest),
        true);
  }
  const std::size_t misses = count_over(*goal, log.history.pauses, log.measured());
  const std::size_t stalls = count_over(*goal, log.history.stalls, log.measured());
  std::string text = fmt::format("The pause goal of {:g} ms was ", in_milliseconds(*goal));
  text += misses == 0
              ? fmt::format("met: the longest of {} took {} ms.", pauses, longest)
              : fmt::format("missed by {} of {} ({}%). The longest took {} ms.", misses, pauses,
                            rounded(100.0 * static_cast<double>(misses) /
                                    static_cast<double>(summary.pauses.count)),
                            longest);
  if (stalls != 0) {
    text += fmt::format(" Outside the pauses, {} took longer than the goal, and one {} ms.",
                        counted(stalls, "stall"), rounded(summary.stalls.max));
  }
  page.add_verdict(text, misses == 0 && stalls == 0);
}

std::string heap_text(const Log& log) {
  if (log.initial_heap() == 0) return "of " + format_size(log.heap.size);
  return fmt::format("that grew from {} to {},", format_size(log.initial_heap()),
                     format_size(log.largest_heap()));
}

std::string setting_text(const Log& log) {
  const std::string build = build_text(log.heading.value("build", Json{}));
  return fmt::format(
      "The {} collector, in a heap {} with regions of {} and {}. Tessera {}{} on {}.",
      log.heading.at("options").value("collector", ""), heap_text(log),
      format_size(log.heap.region_size), counted(log.heap.workers, "GC worker"),
      log.heading.value("version", ""), build.empty() ? "" : " (" + build + ')',
      machine_text(log.heading.value("machine", Json{})));
}

std::string window_text(const Log& log, const Summary& summary) {
  const Window window = log.measured();
  const double seconds = std::max(summary.wall_s, 1e-9);
  std::string text = fmt::format(
      "The window from {:.2f} s to {:.2f} s is measured. It has {}, which take {:.1f}% of it, and "
      "{}",
      log.seconds(window.start), log.seconds(window.end), counted(summary.pauses.count, "pause"),
      summary.pauses.total / 10 / seconds, counted(summary.mark_cycles, "marking cycle"));
  if (summary.steps.count != 0)
    text += fmt::format(". It serves {} steps a second",
                        rounded(static_cast<double>(summary.steps.count) / seconds));
  if (summary.allocated_bytes_per_s) {
    text += fmt::format(". The program allocates {} MiB a second, and {} are promoted",
                        rounded(*summary.allocated_bytes_per_s / 1_MiB),
                        rounded(static_cast<double>(summary.promoted_bytes) / 1_MiB / seconds));
  }
  if (const std::string least = utilisation_text(summary); !least.empty())
    text += ". The least mutator utilisation is " + least;
  return text + '.';
}

void add_summary(Page& page, const Log& log) {
  const Summary summary{log.history, log.measured(), log.heap};
  add_verdict(page, log, summary);
  if (!log.caveat.empty()) page.add_warning(log.caveat);
  if (!log.history.shortages.empty()) {
    const OutOfMemoryRecord& first = log.history.shortages.front();
    page.add_warning(fmt::format("At {:.3f} s: {}.", log.seconds(first.at), first.reason));
  }
  page.add_paragraph(setting_text(log));
  page.add_paragraph(window_text(log, summary));
  if (summary.evacuations.count != 0) page.add_paragraph(evacuations_text(summary) + '.');
  if (summary.across_nodes) page.add_paragraph(node_traffic_text(*summary.across_nodes) + '.');
  if (const Table latencies = latency_table(summary); latencies.rows.size() > 1) {
    page.add_table(latencies);
    if (latencies.csv().find('*') != std::string::npos)
      page.add_paragraph(std::string{kTooFewNote});
  }
}

}  // namespace

Page run_page(const Log& log, const std::string& name) {
  Page page{log.heading.value("title", name)};
  add_summary(page, log);
  if (!log.history.pauses.empty()) {
    page.add_heading("Over time");
    page.add_paragraph(
        "Drag across a plot to zoom them all, and with Shift to move them. Point at a pause to "
        "read its values. Time in grey is not measured.");
    page.add_zoom("Show the whole run", std::nullopt);
    page.add_figures(time_figures(log));
  }
  page.add_heading("The measured window");
  page.add_figures(window_figures(log));
  add_slow_steps(page, log);
  add_region_map(page, log);
  page.add_heading("Options");
  std::vector<std::string> options;
  for (const auto& item : log.heading.at("options").items()) {
    if (const std::string value = cell_text(item.value()); !value.empty())
      options.push_back(item.key() + ' ' + value);
  }
  page.add_paragraph(fmt::to_string(fmt::join(options, ", ")));
  return page;
}

}  // namespace tessera::experiments
