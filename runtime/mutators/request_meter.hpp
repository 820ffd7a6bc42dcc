#pragma once

#include <condition_variable>
#include <memory>
#include <thread>

#include <tessera/regions/address.hpp>
#include <tessera/runtime/events/events.hpp>
#include <tessera/runtime/mutators/pinning.hpp>

namespace tessera {

/// Gathers the latencies of a program's requests, off the heap, and reports them in batches. A
/// thread of its own does that, or the reporting would show in the latencies.
class RequestMeter {
 public:
  static constexpr std::chrono::milliseconds kPeriod{100};

  /// One thread's requests since the last batch.
  class alignas(kCacheLine) Lane {
   public:
    explicit Lane(std::string thread) : slowest_{.thread = std::move(thread)} {}

    void add(Clock::time_point start, Clock::time_point end) {
      const Duration latency = std::max(end - start, Duration{});
      const std::scoped_lock lock{mutex_};
      if (latencies_.empty() || latency > slowest_.duration) {
        slowest_.start = start;
        slowest_.duration = latency;
      }
      latencies_.push_back(latency);
    }

   private:
    friend class RequestMeter;
    std::mutex mutex_;
    std::vector<Duration> latencies_;
    SlowRequest slowest_;
  };

  RequestMeter(Events& events, const Pinning& pinning) : events_{events}, pinning_{pinning} {}

  /// The first call starts the meter's thread. Throws ConfigurationError.
  std::shared_ptr<Lane> new_lane(std::string thread);

  /// Ends the batch, so that each request lies on one side of the mark.
  void mark(Mark which);

  /// Reports what is left. No lane may be in use.
  void stop();

  /// Reports the requests so far, for a heap whose threads may go on. It never waits for them.
  void try_to_flush();

 private:
  void report_batch(Clock::time_point now, Duration cpu);

  Events& events_;
  const Pinning& pinning_;
  std::mutex mutex_;
  std::condition_variable_any never_notified_;
  std::vector<std::shared_ptr<Lane>> lanes_;
  Clock::time_point batch_start_;
  Duration cpu_at_batch_start_{};
  std::jthread thread_;
};

}  // namespace tessera
