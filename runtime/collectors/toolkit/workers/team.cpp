#include <tessera/runtime/collectors/toolkit/workers/team.hpp>

namespace tessera::internals {

Team::Team(Pause& pause, WorkerPool& pool, unsigned size)
    : pause_{pause}, pool_{pool}, efforts_(size) {
  auto& workers = pause.record().workers;
  workers.resize(std::max<std::size_t>(workers.size(), size));
  workers.front().came = true;
}

const WorkPool::Tally& Team::account(unsigned worker, WorkPool::Deque& deque) const {
  return efforts_[worker].tally = deque.take_tally();
}

Duration Team::for_each_range(
    std::string_view phase, std::size_t count, std::size_t grain,
    const std::function<void(unsigned, std::size_t, std::size_t)>& work) const {
  if (count == 0) return {};
  if (count <= grain) return pause_.phase(phase, [&] { work(0, 0, count); });
  const std::size_t pieces = divide_up(count, grain);
  Claimer claimer{pieces};
  const auto workers = static_cast<unsigned>(std::min<std::size_t>(size(), pieces));
  return run_some(phase, workers, [&](unsigned worker) {
    Duration& longest = efforts_[worker].longest_piece;
    auto before = Clock::now();
    claimer.claim_each([&](std::size_t piece) {
      work(worker, piece * grain, std::min(piece * grain + grain, count));
      const auto after = Clock::now();
      longest = std::max(longest, after - std::exchange(before, after));
    });
  });
}

Duration Team::run_some(std::string_view phase, unsigned workers,
                        const std::function<void(unsigned)>& work) const {
  const auto start = Clock::now();
  const auto take_part = [&](unsigned worker) {
    const auto arrival = Clock::now();
    efforts_[worker].late = arrival - start;
    work(worker);
    efforts_[worker].elapsed = Clock::now() - arrival;
  };
  std::atomic<unsigned> next = 1;
  const std::function<void()> join = [&] {
    if (const unsigned worker = next.fetch_add(1); worker < workers) take_part(worker);
  };

  if (workers == 1) {
    take_part(0);
  } else {
    Volunteers& volunteers = pause_.volunteers();
    const Volunteers::Offer offer{volunteers, join};
    pool_.run(workers - std::min(volunteers.present(), workers - 1),
              [&](unsigned thread) { thread == 0 ? take_part(0) : join(); });
  }
  PhaseRecord& record =
      pause_.record().phases.emplace_back(PhaseRecord{phase, Clock::now() - start});
  sum_up(record);
  return record.duration;
}

// The critical path is the longest piece of a loop, or a traversal's longest seed and longest chain
// of tasks, at the mean time of one. Of any other phase nothing is known but how long its busiest
// worker took.
void Team::sum_up(PhaseRecord& phase) const {
  Duration work{};
  Duration seeding{};
  Duration busiest{};
  Duration longest_piece{};
  std::size_t tasks = 0;
  std::size_t longest_chain = 0;
  for (unsigned worker = 0; worker < size(); ++worker) {
    const Effort effort = std::exchange(efforts_[worker], {});
    if (!effort.late) continue;
    const Duration busy = effort.elapsed - effort.tally.idle;
    WorkerRecord& own = record(worker);
    own.came = true;
    own.late += *effort.late;
    own.busy += busy;
    own.steals += effort.tally.steals;
    own.queue_bytes = std::max(own.queue_bytes, effort.tally.queue_bytes);
    work += busy;
    busiest = std::max(busiest, busy);
    longest_piece = std::max({longest_piece, effort.longest_piece, effort.tally.longest_seed});
    seeding += effort.tally.seeding;
    tasks += effort.tally.tasks;
    longest_chain = std::max<std::size_t>(longest_chain, effort.tally.longest_chain);
  }
  Duration path = longest_piece != Duration::zero() ? longest_piece : busiest;
  if (tasks != 0) {
    const double share = static_cast<double>(longest_chain) / static_cast<double>(tasks);
    path = std::min(longest_piece + std::chrono::duration_cast<Duration>((work - seeding) * share),
                    phase.duration);
  }
  phase.parallel = {work, path};
}

}  // namespace tessera::internals
