#pragma once

#include <memory>

#include <tessera/regions/object/address.hpp>
#include <tessera/runtime/events/events.hpp>
#include <tessera/runtime/threads/service_thread.hpp>

namespace tessera::internals {

/// Gathers the latencies of a program's requests, off the heap, and reports them in batches. A
/// thread of its own does that, or the reporting would show in the latencies.
class RequestMeter {
 public:
  static constexpr std::chrono::milliseconds kPeriod{100};

  /// One thread's requests since the last batch.
  class alignas(kCacheLine) Samples {
   public:
    explicit Samples(std::string thread) : slowest_{.thread = std::move(thread)} {}

    void add(Clock::time_point due, Clock::time_point began, Clock::time_point end,
             Duration on_monitors) {
      const Duration latency = std::max(end - due, Duration{});
      last_end_ = end;
      const std::scoped_lock lock{mutex_};
      if (latencies_.empty() || latency > slowest_.duration) {
        slowest_.start = due;
        slowest_.duration = latency;
        slowest_.queued = std::clamp(began - due, Duration{}, latency);
        slowest_.on_monitors = std::min(on_monitors, latency - slowest_.queued);
      }
      latencies_.push_back(latency);
    }

    /// For its own thread.
    Clock::time_point last_end() const { return last_end_; }

   private:
    friend class RequestMeter;
    std::mutex mutex_;
    std::vector<Duration> latencies_;
    SlowRequest slowest_;
    Clock::time_point last_end_;
  };

  RequestMeter(Events& events, const CpuAffinity& affinity)
      : events_{events}, affinity_{affinity} {}

  /// The first call starts the meter's thread. Throws ConfigurationError.
  std::shared_ptr<Samples> add_thread(std::string thread);

  /// Ends the batch, so that each request lies on one side of the mark.
  void mark(Mark which);

  /// Reports what is left. No thread may be recording.
  void stop();

  /// Reports the requests so far, for a heap whose threads may go on. It never waits for them.
  void try_to_flush();

 private:
  void report_batch(Clock::time_point now, Duration cpu);

  Events& events_;
  const CpuAffinity& affinity_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<Samples>> threads_;
  Clock::time_point batch_start_;
  Duration cpu_at_batch_start_{};
  ServiceThread thread_;
};

}  // namespace tessera::internals
