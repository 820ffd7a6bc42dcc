#include <tessera/runtime/collectors/toolkit/concurrent/cycle_steps.hpp>
#include <tessera/runtime/options/cpu_limits.hpp>

namespace tessera::internals {
namespace {

unsigned marking_threads(const HeapOptions& options) {
  return options.marking_threads != 0 ? options.marking_threads : (options.gc_workers + 3) / 4;
}

}  // namespace

std::size_t MarkingCycle::workers_for(const HeapOptions& options) {
  return marking_threads(options) + options.gc_workers;
}

MarkingCycle::MarkingCycle(Toolkit& toolkit, Marker& marker, std::function<void(CycleSteps&)> run,
                           OnReclaimed on_reclaimed)
    : toolkit_{toolkit},
      marker_{marker},
      run_{std::move(run)},
      on_reclaimed_{std::move(on_reclaimed)},
      cores_{available_cores(toolkit.options.cpus)},
      own_workers_{marking_threads(toolkit.options)},
      is_worker_taken_(workers_for(toolkit.options)) {}

void MarkingCycle::start_thread() {
  if (toolkit_.options.concurrent_marking)
    thread_.start("the marking thread", [this] { run_thread(); });
}

void MarkingCycle::stop_thread() {
  toolkit_.controls.release();
  thread_.stop();
}

void MarkingCycle::run_thread() {
  for (std::uint64_t last = 0; thread_.sleep();) {
    if (count() == last) continue;
    last = count();
    const CycleRecord record = CycleSteps::run_concurrently(*this);
    const SafeScope safe{toolkit_.world.safepoints(), thread_.self()};
    toolkit_.world.events().report(record);
  }
}

void MarkingCycle::start(const Team& team, const std::optional<MinorScope>& minor) {
  team.pause().record().starts_marking = true;
  is_minor_ = minor.has_value();
  if (minor) {
    marker_.begin_minor(team, *minor);
  } else {
    marker_.begin(team, toolkit_.references.soft_policy().cutoff(),
                  toolkit_.options.concurrent_marking ? RootScope::recent : RootScope::all);
    major_count_.fetch_add(1);
  }
  start_time_ = Clock::now();
  work_time_.store(0, std::memory_order_relaxed);
  count_.fetch_add(1);
  enter(CyclePhase::marking);
  if (toolkit_.options.concurrent_marking) {
    marker_.set_concurrent(team.pause(), true);
    return thread_.wake();
  }
  const CycleRecord record = CycleSteps::run_in_pause(*this, team);
  work_time_.store((record.duration * team.size() * own_workers_).count(),
                   std::memory_order_relaxed);
  toolkit_.world.events().report(record);
}

void MarkingCycle::finish(Pause& pause) {
  enter(CyclePhase::idle);
  if (follow_up_ != nullptr) report_reclaimed(pause);
}

void MarkingCycle::report_reclaimed(Pause& pause) {
  result_.unassisted = Duration{work_time_.load(std::memory_order_relaxed)} / own_workers_;
  on_reclaimed_(pause, result_);
}

void MarkingCycle::abandon(const Team& team) {
  if (is_concurrent()) {
    // Programs may have seen these references as null, so they must not come back.
    while (phase() == CyclePhase::clearing && marker_.process_some()) {
    }
    marker_.set_concurrent(team.pause(), false);
    toolkit_.references.set_clearing(nullptr);
    marker_.clear(team);
    if (follow_up_ != nullptr) follow_up_->pool().clear();
  }
  enter(CyclePhase::idle);
}

void MarkingCycle::enter(CyclePhase phase) {
  phase_.store(phase);
  phase_changes_.raise();
}

}  // namespace tessera::internals
