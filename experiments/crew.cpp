#include <future>

#include <fmt/core.h>

#include <tessera/experiments/crew.hpp>

namespace tessera::experiments {

void Crew::run(const std::function<void(double)>& on_progress) {
  std::vector<std::future<void>> threads;
  for (unsigned thread = 0; thread < plan_.threads; ++thread) {
    try {
      threads.push_back(std::async(std::launch::async, [this, thread] {
        try {
          work(thread);
        } catch (...) {
          has_failed_.store(true, std::memory_order_relaxed);
          throw;
        }
      }));
    } catch (const std::system_error& error) {
      has_failed_.store(true, std::memory_order_relaxed);
      throw ConfigurationError{
          fmt::format("cannot start thread {} of {}: {}", thread + 1, plan_.threads, error.what())};
    }
  }
  for (std::future<void>& thread : threads) {
    while (on_progress &&
           thread.wait_for(std::chrono::milliseconds{100}) != std::future_status::ready) {
      on_progress(progress());
    }
    thread.get();
  }
}

void Crew::work(unsigned thread) {
  Mutator m{heap_, fmt::format("mutator-{}", thread)};
  Member& self = members_[thread];
  const auto goes_on = [&] { return !has_failed_.load(std::memory_order_relaxed); };
  for (unsigned shard = thread; shard < plan_.shards && goes_on(); shard += plan_.threads) {
    self.shards.push_back(workload_.new_shard(m, shard, {plan_.seed, shard}));
  }

  const unsigned steps = plan_.workload->steps_per_shard;
  self.step_times.reserve(self.shards.size() * steps);
  auto before = Clock::now();
  for (unsigned step = 0; step < steps && goes_on(); ++step) {
    for (const auto& shard : self.shards) {
      shard->step(m, step);
      const auto after = Clock::now();
      self.step_times.push_back(after - std::exchange(before, after));
    }
    self.rounds.store(step + 1, std::memory_order_relaxed);
  }
  for (const auto& shard : self.shards) {
    if (!goes_on()) return;
    self.checksum += shard->checksum(m);
    m.poll();
  }
  self.allocated_bytes = m.state().allocated_bytes;
  self.sharing = thread_sharing;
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

std::vector<Duration> Crew::step_times() const {
  std::vector<Duration> all;
  for (const Member& member : members_)
    all.insert(all.end(), member.step_times.begin(), member.step_times.end());
  return all;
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

double Crew::progress() const {
  double rounds = 0;
  for (const Member& member : members_) rounds += member.rounds.load(std::memory_order_relaxed);
  return rounds / plan_.threads / plan_.workload->steps_per_shard;
}

}  // namespace tessera::experiments
