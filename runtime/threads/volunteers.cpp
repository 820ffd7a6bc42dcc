#include <tessera/regions/errors.hpp>
#include <tessera/regions/race_points.hpp>
#include <tessera/regions/sharing.hpp>
#include <tessera/runtime/threads/backoff.hpp>
#include <tessera/runtime/threads/volunteers.hpp>

namespace tessera::internals {

// A volunteer raises working_ and then reads round_, while the end of an offer does the reverse.
// Both are sequentially consistent, so either the volunteer stays out or it is waited for. round_
// publishes the job, and working_ what the job wrote.

bool Volunteers::take_seat() {
  for (unsigned taken = present(); taken < seats_;) {
    if (present_.compare_exchange_weak(taken, taken + 1, std::memory_order_relaxed)) return true;
  }
  return false;
}

void Volunteers::stand_by(Duration patience, const std::function<bool()>& is_over) {
  const Uncounted uncounted;
  std::uint64_t done = 0;
  for (auto deadline = Clock::now() + patience; !is_over(); relax()) {
    const std::uint64_t round = round_.load();
    if (round % 2 != 0 && round != done && try_job(round)) {
      done = round;
      deadline = Clock::now() + patience;
    } else if (Clock::now() > deadline) {
      break;
    }
  }
  present_.fetch_sub(1, std::memory_order_relaxed);
}

bool Volunteers::try_job(std::uint64_t round) {
  race_point();
  working_.fetch_add(1);
  const bool is_on_offer = round_.load() == round;
  try {
    if (is_on_offer) (*job_)();
  } catch (const std::exception& error) {
    fail(std::string{"a pause cannot go on: "} + error.what());
  }
  working_.fetch_sub(1);
  return is_on_offer;
}

Volunteers::Offer::Offer(Volunteers& volunteers, const std::function<void()>& job)
    : volunteers_{volunteers} {
  volunteers_.job_ = &job;
  volunteers_.round_.fetch_add(1);
}

Volunteers::Offer::~Offer() {
  volunteers_.round_.fetch_add(1);
  for (Backoff backoff; volunteers_.working_.load() != 0;) backoff.wait();
}

}  // namespace tessera::internals
