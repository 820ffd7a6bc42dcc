#include <algorithm>

#include <tessera/experiments/analysis/step_parts.hpp>
#include <tessera/experiments/analysis/window.hpp>

namespace tessera::experiments {

StepParts StepParts::of(const SlowRequest& step, const History& history) {
  const Window whole = Window::of(step);
  const Window queue{step.start, step.start + step.queued};
  StepParts parts;
  std::vector<Window> pauses;
  Duration longest{};
  for (const PauseRecord& pause : history.pauses) {
    const Window part = whole.overlap(Window::of(pause));
    if (part.length() == Duration{}) continue;
    pauses.push_back(part);
    parts.pauses += part.length();
    if (part.length() > longest) parts.main_pause = &pause;
    longest = std::max(longest, part.length());
  }
  const auto outside_pauses = [&](Window span) {
    Duration time = span.length();
    for (const Window pause : pauses) time -= span.overlap(pause).length();
    return time;
  };
  parts.queueing = outside_pauses(queue);
  for (const StallRecord& stall : history.stalls) {
    const Window part = whole.overlap(Window::of(stall));
    if (part.length() == Duration{} || stall.thread != step.thread) continue;
    parts.stalls += outside_pauses(part);
    parts.queueing -= outside_pauses(part.overlap(queue));
  }
  // Threads may share a name, and then their stalls could add up to more than the step.
  Duration left = step.duration - parts.pauses;
  parts.monitors = step.on_monitors;
  for (Duration* part : {&parts.stalls, &parts.queueing, &parts.monitors}) {
    *part = std::clamp(*part, Duration{}, std::max(left, Duration{}));
    left -= *part;
  }
  parts.rest = std::max(left, Duration{});
  return parts;
}

}  // namespace tessera::experiments
