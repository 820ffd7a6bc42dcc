#include <tessera/runtime/collectors/regional/refinement.hpp>
#include <tessera/runtime/mutators/threads.hpp>

namespace tessera::regional {

Refinement::Refinement(Toolkit& toolkit, CardScanner& scanner, std::size_t lane)
    : toolkit_{toolkit}, scanner_{scanner}, lane_{lane} {
  self_.may_volunteer = false;  // nor to help marking, which would count as a stall
  toolkit.world.attach(self_);
  toolkit.world.safepoints().enter_safe(self_);
  thread_ = start_thread("the refinement thread", [this] { run_thread(); });
}

void Refinement::stop() {
  {
    const std::scoped_lock lock{mutex_};
    is_closing_.store(true);
    changed_.notify_all();
  }
  thread_.join();
}

void Refinement::after_pause(std::size_t scanned_cards) {
  ++pauses_;
  plan(scanned_cards - std::min(scanned_cards, std::exchange(kept_, 0)));
}

void Refinement::run_thread() {
  set_running_mutator(&self_);
  toolkit_.world.pinning().confine_this_thread();
  for (;;) {
    {
      std::unique_lock lock{mutex_};
      while (!is_closing_.load() && Clock::now() < due_)
        changed_.wait_until(lock, Clock::time_point{due_});
    }
    if (is_closing_.load()) return;
    toolkit_.world.safepoints().leave_safe(self_);
    sweep();
    toolkit_.world.safepoints().enter_safe(self_);
  }
}

void Refinement::sweep() {
  World& world = toolkit_.world;
  StoreLogs& logs = world.logs();
  {
    Coordinator coordinator{world, self_};
    if (Clock::now() < due_) return;  // a pause came first
    logs.cards->swap();
    coordinator.handshake([](MutatorState& mutator) { mutator.cards.follow(); });
  }
  const std::uint64_t pauses = pauses_;
  const CardScanner::Sweep swept = scanner_.refine(lane_, [&] {
    world.safepoints().poll(self_);
    return pauses_ == pauses && !is_closing_.load();
  });
  if (pauses_ != pauses) return;
  logs.kept_cards.store(swept.kept, std::memory_order_relaxed);
  plan(swept.dirty - std::min(swept.dirty, std::exchange(kept_, swept.kept)));
  if (logs.is_long() && !is_closing_.load()) world.collector().on_long_log(self_);
}

void Refinement::plan(std::size_t new_cards) {
  const auto now = Clock::now();
  const double waited = in_seconds(now - std::exchange(last_, now));
  cards_per_second_.add(static_cast<double>(new_cards), waited);

  // What a pause can take is reckoned in slots. The wait grows only by steps, in case the program
  // has merely been quiet for a while.
  const StoreLogs& logs = toolkit_.world.logs();
  const double goal = in_seconds(toolkit_.options.pause_goal);
  const auto most_cards = static_cast<double>(logs.slot_limit) / 2 / StoreLogs::kSlotsPerCard;
  const double seconds = toolkit_.controls.refines_often()
                             ? 1e-3
                             : std::clamp(most_cards / std::max(cards_per_second_.cautious(), 1.0),
                                          goal / 4, std::clamp(2 * waited, goal, 100 * goal));

  const auto due =
      now + std::chrono::duration_cast<Duration>(std::chrono::duration<double>{seconds});
  const std::scoped_lock lock{mutex_};
  if (due < std::exchange(due_, due)) changed_.notify_all();
}

}  // namespace tessera::regional
