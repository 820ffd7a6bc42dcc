#include <tessera/runtime/collectors/concurrent/evacuation_cycle.hpp>

namespace tessera::internals::concurrent {
namespace {

constexpr std::array<std::string_view, 7> kPhaseNames{
    "", "", "concurrent_copy", "concurrent_revive", "concurrent_clear", "concurrent_free", ""};

}  // namespace

EvacuationCycle::EvacuationCycle(Toolkit& toolkit, BatchedGenerations& generations, Marker& marker,
                                 std::size_t first_writer)
    : toolkit_{toolkit},
      generations_{generations},
      marker_{marker},
      shared_{toolkit, generations, tracers_for(toolkit.options)},
      first_writer_{first_writer},
      seats_(tracers_for(toolkit.options)) {}

bool EvacuationCycle::advance(MutatorState& self, Worker worker, const WorkPool::Stop& stop,
                              unsigned helpers) {
  const Uncounted uncounted;
  const Stage now = stage();
  if (now == Stage::idle || now == Stage::freed) return false;
  if (now <= Stage::reviving) {
    const auto when_idle =
        helpers != 0 ? WorkPool::WhenIdle::wait_for_others : WorkPool::WhenIdle::leave;
    Traced own = Traced::no_seat;
    toolkit_.workers.run(1 + helpers, [&](unsigned thread) {
      const Traced traced = trace(worker, stop, when_idle);
      if (thread == 0) own = traced;
    });
    if (own != Traced::ran_out) return own == Traced::interrupted;
  }
  // Acquire and release pass the stepping thread's state on to the next.
  if (is_stepping_.exchange(true, std::memory_order_acquire)) return false;
  const auto start = Clock::now();
  const bool has_stepped = stage() != now || step(self, now, stop);
  if (now >= Stage::clearing)
    work_.at(static_cast<std::size_t>(worker)).fetch_add((Clock::now() - start).count());
  is_stepping_.store(false, std::memory_order_release);
  return has_stepped;
}

void EvacuationCycle::await_progress(MutatorState& self, Duration at_most) {
  const std::uint64_t seen = stage_changes_.count();
  const SafeScope safe{toolkit_.world.safepoints(), self};
  if (is_under_way()) stage_changes_.wait_until(seen, Clock::now() + at_most);
}

Tracer& EvacuationCycle::tracer(std::size_t seat) {
  std::optional<Tracer>& tracer = seats_[seat].tracer;
  return tracer ? *tracer : tracer.emplace(shared_, seat, first_writer_ + seat);
}

// A thread never polls while it has a seat, so all seats are free in a pause. Taking and leaving
// one passes its tracer from one thread to the next.
EvacuationCycle::Traced EvacuationCycle::trace(Worker worker, const WorkPool::Stop& stop,
                                               WorkPool::WhenIdle when_idle) {
  for (std::size_t seat = 0; seat < seats_.size(); ++seat) {
    std::atomic<bool>& is_taken = seats_[seat].is_taken;
    if (is_taken.load(std::memory_order_relaxed) || is_taken.exchange(true)) continue;
    const auto start = Clock::now();
    // A walk ends with no pause, and may have done so.
    const bool ran_out = stage() == Stage::idle || tracer(seat).run(stop, when_idle);
    const Duration idle = shared_.work.deque(seat).take_tally().idle;
    work_.at(static_cast<std::size_t>(worker)).fetch_add((Clock::now() - start - idle).count());
    is_taken.store(false);
    return ran_out ? Traced::ran_out : Traced::interrupted;
  }
  return Traced::no_seat;
}

bool EvacuationCycle::step(MutatorState& self, Stage stage, const WorkPool::Stop& stop) {
  if (stage == Stage::walking) return end_walk();
  if (stage <= Stage::reviving) return end_trace(self);
  stage == Stage::clearing ? clear_some(self, stop) : free_some(stop);
  return true;
}

bool EvacuationCycle::has_work_in_sight() const {
  const auto has_slots = [](const BufferQueue* slots) { return slots->length() != 0; };
  return shared_.work.has_packets() || shared_.grey.length() != 0 ||
         has_slots(&shared_.retired_log) || std::ranges::any_of(shared_.batch_slots, has_slots) ||
         shared_.next_promoted.load() < shared_.promoted.size() ||
         toolkit_.world.globals().has_retired();
}

// Only tracers make work here, so it is over if there is none while this thread has every seat.
bool EvacuationCycle::end_walk() {
  const auto refused =
      std::ranges::find_if(seats_, [](Seat& seat) { return seat.is_taken.exchange(true); });
  const bool is_over = refused == seats_.end() && !has_work_in_sight();
  if (is_over) {
    for (Seat& seat : seats_) seat.tracer.reset();
    // Each walk lists the same slots and roots again, and a run of walks would overflow the lists.
    generations_.review_humongous();
    enter(Stage::idle);
  }
  std::for_each(seats_.begin(), refused, [](Seat& seat) { seat.is_taken.store(false); });
  return refused == seats_.end();
}

void EvacuationCycle::finish_walk(const Pause& /*pause*/) {
  if (stage() != Stage::walking) return;
  trace(Worker::mutator, kNeverStop, WorkPool::WhenIdle::leave);
  end_walk();
}

// The objects that mutators have forwarded may lead to much more. A handshake fetches those first,
// which leaves the pause only what they have forwarded since.
bool EvacuationCycle::end_trace(MutatorState& self) {
  if (std::ranges::any_of(seats_, [](const Seat& seat) { return seat.is_taken.load(); }))
    return false;
  if (has_work_in_sight()) return true;
  if (has_fetched_grey_) race_point("end the trace");
  Coordinator coordinator{toolkit_.world, self, Coordinator::When::at_once};
  has_fetched_grey_ = !has_fetched_grey_;
  if (has_fetched_grey_) {
    coordinator.handshake(Healing::hand_in);
  } else {
    coordinator.pause(cause_, [&](Pause& pause) { try_to_end_trace(pause); });
  }
  return true;
}

// While the world is stopped, no `get` can keep a target. So running out of work here decides
// every reference at once.
void EvacuationCycle::try_to_end_trace(Pause& pause) {
  pause.record().kind = PauseKind::trace_end;
  const auto is_late = [deadline = Clock::now() + toolkit_.options.pause_goal / 5] {
    return Clock::now() > deadline;
  };
  for (MutatorState* mutator : pause.mutators()) Healing::hand_in(*mutator);
  for (;;) {
    for (Seat& seat : seats_) {
      if (seat.tracer) seat.tracer->flush();
    }
    const bool is_reviving = stage() == Stage::reviving;
    const bool has_references =
        is_reviving ? shared_.discovery.has_finalizers() : shared_.discovery.has_ephemerons();
    if (has_references || has_work_in_sight()) {
      if (!tracer(0).run(is_late, WorkPool::WhenIdle::leave)) return;
    } else if (shared_.put_off.length() != 0 && shared_.from.has_reached_put_off()) {
      shared_.retired_log.swap(shared_.put_off);
    } else if (!is_reviving && shared_.discovery.has_finalizers()) {
      enter(Stage::reviving);
      has_fetched_grey_ = true;  // mutators next to never forward anything from here on
      if (toolkit_.controls.evacuation_hold() == EvacuationPoint::reviving) return;
    } else {
      break;
    }
  }
  for (MutatorState* mutator : pause.mutators()) mutator->collector_part.reset();
  shared_.from.settle(pause, marker_);
  enter(Stage::clearing);
}

// A thread that has seen an earlier stage may still be about to read an original's header. So the
// handshake must come before any header is restored or any region freed.
void EvacuationCycle::clear_some(MutatorState& self, const WorkPool::Stop& stop) {
  Discovery& discovery = shared_.discovery;
  const auto keep = [&](Address slot) { tracer(0).keep(slot); };
  const auto deliver = [&](Address reference, Reach target) {
    toolkit_.references.deliver(reference, target);
  };
  while (discovery.process_some(shared_.from, keep, deliver) || discovery.free_some()) {
    race_point();
    if (stop()) return;
  }
  for (Seat& seat : seats_) seat.tracer.reset();
  references_cleared_ = discovery.end();
  shared_.put_off.take_all();
  enter(Stage::freeing);
  shared_.from.unguard();
  Coordinator{toolkit_.world, self, Coordinator::When::at_once}.handshake([](MutatorState&) {});
}

void EvacuationCycle::free_some(const WorkPool::Stop& stop) {
  while (shared_.from.free_some()) {
    race_point();
    if (stop()) return;
  }
  EvacuationRecord& record = shared_.record;
  end_phase();
  record.duration = Clock::now() - record.start;
  record.background = work_done(Worker::background);
  record.assists = work_done(Worker::mutator);
  record.copied_bytes = shared_.totals.copied();
  toolkit_.world.events().report(record);
  enter(Stage::freed);
}

void EvacuationCycle::end_phase() {
  const auto now = Clock::now();
  const std::string_view name = kPhaseNames.at(static_cast<std::size_t>(stage()));
  shared_.record.phases.push_back({name, now - std::exchange(phase_start_, now)});
}

// Sequential consistency makes the change a release, which publishes the slots that were cleared to
// Healing::load_weak.
void EvacuationCycle::enter(Stage next) {
  if (next >= Stage::reviving && next <= Stage::freeing) end_phase();
  shared_.stage.store(next);
  stage_changes_.raise();
}

}  // namespace tessera::internals::concurrent
