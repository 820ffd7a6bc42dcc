#include <tessera/runtime/collectors/toolkit/concurrent/refinement.hpp>

namespace tessera::internals {

Refinement::Refinement(World& world, const TestControls& controls, CardBarrier& barrier,
                       RememberedSets& sets, std::size_t writer)
    : world_{world}, controls_{controls}, barrier_{barrier}, sets_{sets}, writer_{writer} {
  thread_.start("the refinement thread", [this] {
    thread_.self().may_volunteer = false;  // nor to assist marking, which would count as a stall
    while (thread_.sleep(due_ - Clock::now())) {
      if (Clock::now() >= due_) refine();
    }
  });
}

void Refinement::after_pause(Pause& pause) {
  ++pauses_;
  plan(less_by(pause.record().scanned_cards, std::exchange(deferred_, 0)));
}

void Refinement::refine() {
  {
    Coordinator coordinator{world_, thread_.self()};
    if (Clock::now() < due_) return;  // a pause came first
    barrier_.swap_tables();
    coordinator.handshake([](MutatorState& mutator) { mutator.cards.follow(); });
  }
  const std::uint64_t pauses = pauses_;
  const CardBarrier::Refined refined = barrier_.refine(sets_, writer_, [&] {
    thread_.poll();
    return pauses_ == pauses && !thread_.is_stopping();
  });
  if (pauses_ != pauses) return;
  plan(less_by(refined.dirty, std::exchange(deferred_, refined.deferred)));
  if (barrier_.is_long() && !thread_.is_stopping()) world_.collector().on_long_log(thread_.self());
}

void Refinement::plan(std::size_t new_cards) {
  const auto now = Clock::now();
  const double waited = in_seconds(now - std::exchange(last_, now));
  cards_per_second_.add(static_cast<double>(new_cards), waited);

  // What a pause can take is reckoned in slots. The wait grows only by steps, in case the program
  // has merely been quiet for a while.
  const double goal = in_seconds(world_.options().pause_goal);
  const auto most_cards = static_cast<double>(barrier_.slot_limit) / 2 / CardBarrier::kSlotsPerCard;
  const double seconds = controls_.refines_often()
                             ? 1e-3
                             : std::clamp(most_cards / std::max(cards_per_second_.cautious(), 1.0),
                                          goal / 4, std::clamp(2 * waited, goal, 100 * goal));
  const auto due = now + from_seconds(seconds);
  if (due < std::exchange(due_, due)) thread_.wake();
}

}  // namespace tessera::internals
