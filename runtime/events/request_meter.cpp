#include <bit>
#include <ctime>
#include <utility>

#include <tessera/runtime/events/request_meter.hpp>

namespace tessera::internals {
namespace {

/// Rounds latencies up to their first eight bits, which is by less than 0.8%, and counts them.
class Buckets {
 public:
  void add(Duration latency) {
    const auto nanoseconds = static_cast<std::uint64_t>(latency.count());
    const auto shift = static_cast<std::size_t>(std::bit_width(nanoseconds / (2 * kPerOctave)));
    ++counts_[shift * kPerOctave + (nanoseconds >> shift)];
  }

  std::vector<LatencyBucket> in_use() const {
    std::vector<LatencyBucket> buckets;
    for (std::size_t i = 0; i < counts_.size(); ++i) {
      if (counts_[i] == 0) continue;
      const std::size_t shift = std::max(i / kPerOctave, std::size_t{1}) - 1;
      buckets.push_back({Duration{((i - shift * kPerOctave + 1) << shift) - 1}, counts_[i]});
    }
    return buckets;
  }

 private:
  static constexpr std::size_t kPerOctave = 128;
  std::vector<std::uint64_t> counts_ = std::vector<std::uint64_t>(57 * kPerOctave);
};

Duration process_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return std::chrono::seconds{time.tv_sec} + Duration{time.tv_nsec};
}

}  // namespace

std::shared_ptr<RequestMeter::Samples> RequestMeter::add_thread(std::string thread) {
  const std::scoped_lock lock{mutex_};
  if (!thread_.has_started()) {
    batch_start_ = Clock::now();
    cpu_at_batch_start_ = process_cpu_time();
    thread_.start("the thread that records requests", affinity_, [this] {
      while (thread_.sleep(kPeriod)) {
        const std::scoped_lock own{mutex_};
        report_batch(Clock::now(), process_cpu_time());
      }
    });
  }
  return threads_.emplace_back(std::make_shared<Samples>(std::move(thread)));
}

void RequestMeter::mark(Mark which) {
  const std::scoped_lock lock{mutex_};
  const auto now = Clock::now();
  if (thread_.has_started()) report_batch(now, process_cpu_time());
  events_.report(MarkRecord{which, now});
}

// If the lock is taken, a batch is being reported already, perhaps by the caller's own thread.
void RequestMeter::try_to_flush() {
  const std::unique_lock lock{mutex_, std::try_to_lock};
  if (lock && thread_.has_started()) report_batch(Clock::now(), process_cpu_time());
}

void RequestMeter::stop() {
  if (!thread_.has_started()) return;
  thread_.stop();
  report_batch(Clock::now(), process_cpu_time());
}

void RequestMeter::report_batch(Clock::time_point now, Duration cpu) {
  RequestBatch batch{.start = batch_start_,
                     .duration = now - std::exchange(batch_start_, now),
                     .cpu = cpu - std::exchange(cpu_at_batch_start_, cpu)};
  Buckets buckets;
  std::erase_if(threads_, [&](const std::shared_ptr<Samples>& samples) {
    const bool is_abandoned = samples.use_count() == 1;  // asked first, so nothing can come after
    std::vector<Duration> latencies;
    {
      const std::scoped_lock lock{samples->mutex_};
      latencies.reserve(samples->latencies_.size() * 2);  // its thread then seldom has to grow it
      latencies.swap(samples->latencies_);
      if (!latencies.empty() && samples->slowest_.duration >= batch.slowest.duration)
        batch.slowest = samples->slowest_;
    }
    for (const Duration latency : latencies) {
      buckets.add(latency);
      batch.total += latency;
    }
    return is_abandoned;
  });
  batch.latencies = buckets.in_use();
  events_.report(batch);
}

}  // namespace tessera::internals
