#pragma once

#include <cmath>
#include <span>
#include <string>

namespace tessera::experiments {

/// How many times as large one thing is as another, from noisy runs of both. It is worked out on
/// logarithms, since noise is a factor, and so that the inverse ratio has the inverse interval.
class Ratio {
 public:
  /// Unknown.
  Ratio() = default;

  /// With no interval.
  explicit Ratio(double value) : log_{value > 0 && std::isfinite(value) ? std::log(value) : NAN} {}

  /// The runs of a pair were made side by side, so the machine's drift cancels. For these two, a
  /// value that is not above zero makes the ratio unknown.
  static Ratio of_pairs(std::span<const double> over, std::span<const double> under);
  static Ratio of_groups(std::span<const double> over, std::span<const double> under);

  /// Of known, independent ratios. The interval is that of their noise alone, and says nothing of
  /// the workloads that were not run.
  static Ratio geometric_mean(std::span<const Ratio> ratios);

  bool is_known() const { return std::isfinite(log_); }
  double value() const { return std::exp(log_); }

  /// The 95% confidence interval, which needs two runs.
  bool has_interval() const { return std::isfinite(margin()); }
  double low() const { return std::exp(log_ - margin()); }
  double high() const { return std::exp(log_ + margin()); }

  /// Whether that leaves out 1, so that the difference is more than noise.
  bool is_clear() const { return std::abs(log_) > margin(); }

  /// Such as "0.540 (0.510–0.571)".
  std::string text() const;

 private:
  static Ratio of_logs(std::span<const double> logs);
  static Ratio sum_of(std::span<const Ratio> terms);
  double margin() const;

  double log_ = NAN;
  double variance_ = NAN;  // of that estimate
  double degrees_of_freedom_ = 0;
};

}  // namespace tessera::experiments
