#pragma once

#include <tessera/regions/internal_names.hpp>
#include <tessera/runtime/events/records.hpp>

namespace tessera::experiments {

/// Times, for their percentiles by nearest rank.
class Samples {
 public:
  /// `total` and `longest` are exact, where buckets are rounded up.
  Samples(std::vector<LatencyBucket> buckets, Duration total, Duration longest);
  explicit Samples(const std::vector<Duration>& times);

  std::uint64_t count() const { return ranks_.empty() ? 0 : ranks_.back().count; }
  Duration total() const { return total_; }

  /// Zero if there are no samples.
  Duration at(double quantile) const;

 private:
  void rank();

  std::vector<LatencyBucket> ranks_;  // each counts all that are no longer
  Duration total_{};
  Duration longest_ = Duration::max();
};

/// With fewer samples, even the longest is not a 95% upper bound for the percentile.
bool has_enough_samples(double count, double quantile);

/// In milliseconds.
struct Distribution {
  std::size_t count = 0;
  double total = 0, p50 = 0, p99 = 0, p999 = 0, p9999 = 0, max = 0;

  static Distribution of(const Samples& samples);
  static Distribution of(const std::vector<Duration>& times) { return of(Samples{times}); }
};

struct Percentile {
  std::string_view key;
  std::string_view name;
  double quantile;
  double Distribution::* member;
};

inline constexpr std::array<Percentile, 4> kPercentiles{{
    {"p50", "p50", 0.5, &Distribution::p50},
    {"p99", "p99", 0.99, &Distribution::p99},
    {"p999", "p99.9", 0.999, &Distribution::p999},
    {"p9999", "p99.99", 0.9999, &Distribution::p9999},
}};

inline constexpr std::string_view kTooFewNote =
    "* Too few samples: p99 needs 299, p99.9 2,995 and p99.99 29,956.";

}  // namespace tessera::experiments
