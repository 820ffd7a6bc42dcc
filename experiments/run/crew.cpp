#include <future>

#include <fmt/format.h>
#include <sys/prctl.h>

#include <tessera/experiments/run/crew.hpp>

namespace tessera::experiments {
namespace {

constexpr std::chrono::milliseconds kTick{100};
constexpr std::chrono::years kNoLimit{100};

}  // namespace

void Crew::run(const Progress& on_progress) {
  std::vector<std::future<void>> threads;
  for (unsigned thread = 0; thread < plan_.threads; ++thread) {
    try {
      threads.push_back(std::async(std::launch::async, [this, thread] {
        try {
          work(thread);
        } catch (...) {
          enter(Phase::failed);
          throw;
        }
      }));
    } catch (const std::system_error& error) {
      enter(Phase::failed);
      throw ConfigurationError{
          fmt::format("cannot start thread {} of {}: {}", thread + 1, plan_.threads, error.what())};
    }
  }
  conduct(on_progress);
  for (std::future<void>& thread : threads) thread.get();
}

void Crew::conduct(const Progress& on_progress) {
  const unsigned all_have_stepped = 2 * plan_.threads;
  if (!plan_.is_steady()) return await_arrivals(all_have_stepped, kNoLimit, on_progress);

  await_arrivals(plan_.threads, kNoLimit, on_progress);
  schedule_start_ = Clock::now();
  if (plan_.warmup != Duration{}) {
    enter(Phase::warming);
    await_arrivals(all_have_stepped, plan_.warmup, on_progress);
  }
  heap_.end_warmup();
  enter(Phase::measuring);
  await_arrivals(all_have_stepped, plan_.duration != Duration{} ? plan_.duration : kNoLimit,
                 on_progress);
  if (plan_.duration != Duration{}) {
    const double due = in_seconds(Clock::now() - schedule_start_) * static_cast<double>(plan_.rate);
    unserved_steps_ = std::max(static_cast<std::uint64_t>(due), steps_begun()) - steps_begun();
  }
  heap_.end_measurement();
  enter(Phase::over);
}

void Crew::await_arrivals(unsigned count, Duration at_most, const Progress& on_progress) {
  const auto deadline = Clock::now() + at_most;
  const auto is_done = [&] { return arrivals_ >= count || phase() == Phase::failed; };
  std::unique_lock lock{mutex_};
  while (!arrived_.wait_until(lock, std::min(deadline, Clock::now() + kTick), is_done) &&
         Clock::now() < deadline) {
    if (on_progress) on_progress(progress());
  }
}

void Crew::enter(Phase next) {
  const std::scoped_lock lock{mutex_};
  phase_.store(std::max(next, phase()), std::memory_order_relaxed);
  phase_changed_.notify_all();
  arrived_.notify_all();
  if (next >= Phase::over) workload_.interrupt();
}

void Crew::work(unsigned thread) {
  Mutator m{heap_, fmt::format("mutator-{}", thread)};
  Member& self = members_[thread];
  // A recorded program has more threads than shards, and then each thread makes just its own part.
  for (unsigned shard = thread; shard < std::max(plan_.shards, plan_.threads);
       shard += plan_.threads) {
    if (phase() == Phase::failed) return;
    self.shards.push_back(workload_.new_shard(m, shard, {plan_.seed, shard}));
  }
  arrive_and_outwait(m, Phase::building);
  if (plan_.rate != 0) prctl(PR_SET_TIMERSLACK, 1UL);  // or each sleep may end 50 µs late
  plan_.workload->recorded ? take_recorded_steps(m, thread) : take_steps(m, thread);
  arrive_and_outwait(m, plan_.is_steady() ? Phase::measuring : Phase::building);

  for (const auto& shard : self.shards) {
    if (phase() == Phase::failed) return;
    self.checksum += shard->checksum(m);
    m.poll();
  }
  self.allocated_bytes = m.state().allocated_bytes;
  self.sharing = thread_sharing;
}

void Crew::take_steps(Mutator& m, unsigned thread) {
  Member& self = members_[thread];
  const std::size_t shards = self.shards.size();
  std::uint64_t left =
      plan_.duration != Duration{} ? ~std::uint64_t{0} : shards * plan_.workload->steps_per_shard;
  auto due = Clock::now();
  for (std::uint64_t n = 0; left != 0; ++n) {
    if (plan_.rate != 0) due = await_turn(m, n * plan_.threads + thread);
    const auto began = plan_.rate != 0 ? Clock::now() : due;
    if (phase() >= Phase::over) return;
    if (phase() == Phase::measuring) --left;
    self.steps_begun.store(n + 1, std::memory_order_relaxed);
    self.shards[n % shards]->step(m, static_cast<unsigned>(n / shards));
    const auto end = Clock::now();
    record_request(m, std::exchange(due, end), began, end);
  }
}

// With no rate, a thread that the program left idle waits for the others, which is no latency.
void Crew::take_recorded_steps(Mutator& m, unsigned thread) {
  Member& self = members_[thread];
  auto& steps = dynamic_cast<workloads::ShardThread&>(*self.shards.front());
  const unsigned shard = thread / (plan_.threads / plan_.shards);
  const std::function<bool()> may_repeat = [&] {
    return plan_.duration != Duration{} || phase() == Phase::warming;
  };
  auto due = Clock::now();
  for (unsigned n = 0; const auto place = steps.next_place(m, may_repeat); ++n) {
    if (plan_.rate != 0) due = await_turn(m, *place * plan_.shards + shard);
    const auto began = plan_.rate != 0 ? Clock::now() : due;
    if (phase() >= Phase::over) return;
    self.steps_begun.fetch_add(1, std::memory_order_relaxed);
    steps.step(m, n);
    if (plan_.rate == 0) due += steps.take_time_waited();
    const auto end = Clock::now();
    record_request(m, std::exchange(due, end), began, end);
  }
}

// The schedule never slips, so every step that a pause delays is charged for it.
Clock::time_point Crew::await_turn(Mutator& m, std::uint64_t place) const {
  const auto due = schedule_start_ + std::chrono::seconds{place / plan_.rate} +
                   Duration{place % plan_.rate * std::nano::den / plan_.rate};
  for (auto now = Clock::now(); now < due && phase() < Phase::over; now = Clock::now())
    m.blocking([&] { std::this_thread::sleep_until(std::min(due, now + kTick)); });
  return due;
}

void Crew::arrive_and_outwait(Mutator& m, Phase waited) {
  m.blocking([&] {
    std::unique_lock lock{mutex_};
    if (++arrivals_ % plan_.threads == 0) arrived_.notify_one();
    phase_changed_.wait(lock, [&] { return phase() > waited; });
  });
}

void Crew::check(Mutator& m) const {
  for (const Member& member : members_) {
    for (const auto& shard : member.shards) shard->check(m);
  }
}

std::uint64_t Crew::checksum() const {
  std::uint64_t sum = 0;
  for (const Member& member : members_) sum += member.checksum;
  return sum;
}

std::size_t Crew::allocated_bytes() const {
  std::size_t sum = 0;
  for (const Member& member : members_) sum += member.allocated_bytes;
  return sum;
}

Sharing Crew::sharing() const {
  Sharing sum;
  for (const Member& member : members_) sum += member.sharing;
  return sum;
}

std::uint64_t Crew::steps_begun() const {
  std::uint64_t sum = 0;
  for (const Member& member : members_) sum += member.steps_begun.load(std::memory_order_relaxed);
  return sum;
}

double Crew::progress() const {
  if (phase() == Phase::building) return 0;
  if (plan_.duration != Duration{})
    return in_seconds(Clock::now() - schedule_start_) / in_seconds(plan_.warmup + plan_.duration);
  return static_cast<double>(steps_begun()) / plan_.shards / plan_.workload->steps_per_shard;
}

}  // namespace tessera::experiments
