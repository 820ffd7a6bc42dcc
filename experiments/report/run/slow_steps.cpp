#include <fmt/format.h>

#include <tessera/experiments/analysis/step_parts.hpp>
#include <tessera/experiments/report/run/slow_steps.hpp>

namespace tessera::experiments {
namespace {

constexpr std::size_t kChoices = 10;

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

struct Part {
  const char* name;
  const char* phrase;
  Duration time;
};

/// The largest first.
std::vector<Part> listed(const StepParts& parts) {
  std::vector<Part> all{{"pauses", "in pauses", parts.pauses},
                        {"stalls", "in stalls", parts.stalls},
                        {"waits for monitors", "waiting for monitors", parts.monitors},
                        {"queueing", "queueing", parts.queueing},
                        {"the rest", "in its own work, or other waits", parts.rest}};
  std::ranges::sort(
      all, {}, [](const Part& part) { return std::pair{-part.time, std::string_view{part.name}}; });
  return all;
}

Figure parts_chart(const std::vector<Part>& parts, std::size_t number) {
  std::vector<std::string> names;
  std::vector<Point> bars;
  for (const Part& part : parts) {
    const double ms = in_milliseconds(part.time);
    bars.push_back({.x = ms, .y = static_cast<double>(names.size()), .label = rounded(ms)});
    names.emplace_back(part.name);
  }
  return bar_chart(
      {fmt::format("step-{}-parts", number),
       "Where the step's time went",
       "Queueing is from when it was due until its thread took it up. The rest is its own "
       "work, and any wait for a core, a page or the program's own locks.",
       {"time (ms)"}},
      names, bars);
}

void add_zoom_to(Page& page, const Log& log, Window span) {
  if (log.history.pauses.empty()) return;
  const Duration margin = std::max<Duration>(2 * span.length(), std::chrono::milliseconds{20});
  page.add_zoom(
      "Show it in the plots over time",
      std::pair{std::max(log.seconds(span.start - margin), 0.0), log.seconds(span.end + margin)});
}

void add_step(Page& page, const Log& log, const SlowRequest& step, std::size_t number) {
  const StepParts found = StepParts::of(step, log.history);
  const std::vector<Part> parts = listed(found);
  const std::string summary =
      fmt::format("{} at {:.3f} s on {}: {} {}", ms_text(step.duration), log.seconds(step.start),
                  step.thread, ms_text(parts.front().time), parts.front().phrase);
  page.add_choice(summary, [&] {
    page.add_figures({parts_chart(parts, number)});
    // A pause that is a small part of the step explains nothing.
    if (found.main_pause != nullptr && found.pauses >= step.duration / 10) {
      page.add_paragraph(fmt::format("The most of its time in pauses went to the {}.",
                                     pause_title(log, *found.main_pause)));
      add_pause(page, *found.main_pause);
    }
    add_zoom_to(page, log, Window::of(step));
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
      return Window::of(other).overlap(Window::of(step)).length() != Duration{};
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
        "Choose one to see where its time went. The log keeps the slowest of each tenth of a "
        "second.");
    for (std::size_t i = 0; i < steps.size(); ++i) add_step(page, log, steps[i], i + 1);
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
  for (const PauseRecord* pause : longest) {
    page.add_choice(pause_title(log, *pause), [&] {
      add_pause(page, *pause);
      add_zoom_to(page, log, Window::of(*pause));
    });
  }
}

}  // namespace tessera::experiments
