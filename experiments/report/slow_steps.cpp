#include <fmt/format.h>

#include <tessera/experiments/report/slow_steps.hpp>

namespace tessera::experiments {
namespace {

constexpr std::size_t kChoices = 10;

template <class Record>
Duration overlap(const Record& record, const SlowRequest& step) {
  const auto end = std::min(record.start + record.duration, step.start + step.duration);
  return std::max(end - std::max(record.start, step.start), Duration{});
}

std::string ms_text(Duration time) { return rounded(in_milliseconds(time)) + " ms"; }

Figure bar_chart(Figure figure, const std::vector<std::string>& names, std::vector<Point> bars) {
  figure.y = Scale::of_names("", names);
  std::swap(figure.y.least, figure.y.most);
  figure.x.most = std::max(1.3 * std::ranges::max(bars, {}, &Point::x).x, 1e-3);
  figure.height = 0.16 + 0.05 * static_cast<double>(names.size());
  figure.series = {{"", Series::Style::bars, 0, std::move(bars)}};
  return figure;
}

Figure phases_of(const PauseRecord& pause) {
  std::vector<std::string> names;
  std::vector<Point> bars;
  Duration rest = pause.duration;
  const auto add = [&](std::string_view name, Duration time) {
    const auto row = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
    if (row == names.size()) {
      names.emplace_back(name);
      bars.push_back({.y = static_cast<double>(row)});
    }
    bars[row].x += in_milliseconds(time);
    bars[row].label = fmt::format("{:.3f}", bars[row].x);
    rest -= time;
  };
  add("time to safepoint", pause.time_to_safepoint);
  for (const PhaseRecord& phase : pause.phases) add(phase.name, phase.duration);
  add("the rest", std::max(rest, Duration{}));
  return bar_chart({fmt::format("pause-{}-phases", pause.id),
                    "Phases",
                    "In the order in which they began.",
                    {"time (ms)"}},
                   names, bars);
}

Figure workers_of(const PauseRecord& pause) {
  Duration busy{};
  for (const WorkerRecord& worker : pause.workers) busy += worker.busy;
  if (busy <= Duration{}) return {};
  std::vector<std::string> names;
  std::vector<Point> bars;
  for (const WorkerRecord& worker : pause.workers) {
    const double share = 100 * in_seconds(worker.busy) / in_seconds(busy);
    bars.push_back({.x = share,
                    .y = static_cast<double>(names.size()),
                    .label = worker.came ? fmt::format("{:.0f}%, {:.2f} ms late", share,
                                                       in_milliseconds(worker.late))
                                         : "never came"});
    names.push_back(fmt::format("worker {}", names.size()));
  }
  Figure figure =
      bar_chart({fmt::format("pause-{}-workers", pause.id),
                 "Workers",
                 "Each one's share of the busy time, and how late it came to the phases in all.",
                 {"share of the work (%)"}},
                names, bars);
  *figure.x.most *= 1.3;  // for the labels
  figure.x.ticks = {{0, "0"}, {25, "25"}, {50, "50"}, {75, "75"}, {100, "100"}};
  return figure;
}

std::string pause_title(const Log& log, const PauseRecord& pause) {
  return fmt::format("{} pause {} of {} at {:.3f} s", name_of(pause.kind, kPauseKindNames),
                     pause.id, ms_text(pause.duration), log.seconds(pause.start));
}

void add_pause(Page& page, const PauseRecord& pause) {
  page.add_paragraph(
      fmt::format("Its cause was {}. The last thread to stop was {}, after {}. It copied {}, and "
                  "{} of {} came.",
                  name_of(pause.cause, kCauseNames), pause.last_thread,
                  ms_text(pause.time_to_safepoint), format_size(pause.copied_bytes),
                  Parallelism::of(pause).workers_came, counted(pause.workers.size(), "worker")));
  page.add_figures({phases_of(pause), workers_of(pause)});
}

void add_step(Page& page, const Log& log, const SlowRequest& step) {
  Duration paused{};
  Duration stalled{};
  const PauseRecord* main = nullptr;
  for (const PauseRecord& pause : log.history.pauses) {
    paused += overlap(pause, step);
    if (overlap(pause, step) > (main != nullptr ? overlap(*main, step) : Duration{})) main = &pause;
  }
  for (const StallRecord& stall : log.history.stalls) {
    if (stall.thread == step.thread) stalled += overlap(stall, step);
  }
  const std::string summary = fmt::format("{} at {:.3f} s on {}: {}", ms_text(step.duration),
                                          log.seconds(step.start), step.thread,
                                          main != nullptr         ? pause_title(log, *main)
                                          : stalled != Duration{} ? "a stall"
                                                                  : "no pause or stall");
  page.add_choice(summary, [&] {
    page.add_paragraph(fmt::format(
        "The step spent {} in pauses and {} in stalls. Any other time was its own work, "
        "a wait for earlier steps or for a core.",
        ms_text(paused), ms_text(stalled)));
    if (main != nullptr) add_pause(page, *main);
  });
}

/// Under a rate, the steps that queue behind one pause would otherwise fill the list.
std::vector<SlowRequest> slowest_apart(const Log& log) {
  std::vector<SlowRequest> all;
  const Window window = log.measured();
  for (const RequestBatch& batch : log.history.requests) {
    if (window.holds(batch) && !batch.latencies.empty()) all.push_back(batch.slowest);
  }
  std::ranges::sort(all, std::greater{}, &SlowRequest::duration);
  std::vector<SlowRequest> chosen;
  for (const SlowRequest& step : all) {
    const auto overlaps = [&](const SlowRequest& other) {
      return overlap(other, step) != Duration{};
    };
    if (chosen.size() < kChoices && std::ranges::none_of(chosen, overlaps)) chosen.push_back(step);
  }
  return chosen;
}

}  // namespace

void add_slow_steps(Page& page, const Log& log) {
  if (const std::vector<SlowRequest> steps = slowest_apart(log); !steps.empty()) {
    page.add_heading("The slowest steps");
    page.add_paragraph(
        "Choose one to see the pause behind it. The log keeps the slowest of each tenth of a "
        "second.");
    for (const SlowRequest& step : steps) add_step(page, log, step);
    return;
  }
  std::vector<const PauseRecord*> pauses;
  const Window window = log.measured();
  for (const PauseRecord& pause : log.history.pauses) {
    if (window.holds(pause.start)) pauses.push_back(&pause);
  }
  if (pauses.empty()) return;
  std::vector<const PauseRecord*> longest(std::min(pauses.size(), kChoices));
  std::ranges::partial_sort_copy(pauses, longest, std::greater{}, &PauseRecord::duration,
                                 &PauseRecord::duration);
  page.add_heading("The longest pauses");
  page.add_paragraph("The program marked no requests, so there are no steps to show.");
  for (const PauseRecord* pause : longest)
    page.add_choice(pause_title(log, *pause), [&] { add_pause(page, *pause); });
}

}  // namespace tessera::experiments
