#pragma once

#include <condition_variable>
#include <thread>

#include <tessera/runtime/collectors/policy/cost_model.hpp>
#include <tessera/runtime/collectors/toolkit/card_scanner.hpp>

namespace tessera::regional {

/// Under the card barrier: a thread that cleans cards beside the mutators, whenever so many should
/// have gathered that they would take much of a pause. Nothing counts them as they are dirtied, so
/// it goes by the rate that it last saw.
class Refinement {
 public:
  /// `lane` is its own in the remembered sets.
  Refinement(Toolkit& toolkit, CardScanner& scanner, std::size_t lane);

  /// Waits for the thread to end. It must be called.
  void stop();

  /// Ends a pause that has cleaned every card.
  void after_pause(std::size_t scanned_cards);

 private:
  void run_thread();
  void sweep();
  void plan(std::size_t new_cards);

  Toolkit& toolkit_;
  CardScanner& scanner_;
  std::size_t lane_;

  // The thread changes these while it is running, and a pause while it is not.
  policy::Estimate cards_per_second_{0, 1e-6};
  Clock::time_point last_ = Clock::now();
  std::size_t kept_ = 0;
  std::uint64_t pauses_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  Clock::time_point due_ = last_ + toolkit_.options.pause_goal;
  std::atomic<bool> is_closing_ = false;

  MutatorState self_{toolkit_.world, toolkit_.world.logs(), "refinement"};
  std::jthread thread_;
};

}  // namespace tessera::regional
