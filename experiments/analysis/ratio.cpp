#include <algorithm>
#include <array>
#include <vector>

#include <fmt/format.h>

#include <tessera/experiments/analysis/estimate.hpp>
#include <tessera/experiments/analysis/ratio.hpp>
#include <tessera/experiments/io/table.hpp>

namespace tessera::experiments {
namespace {

std::vector<double> logs_of(std::span<const double> values, double sign) {
  std::vector<double> logs;
  for (const double value : values) logs.push_back(value > 0 ? sign * std::log(value) : NAN);
  return logs;
}

}  // namespace

Ratio Ratio::of_logs(std::span<const double> logs) {
  Ratio ratio;
  const auto count = static_cast<double>(logs.size());
  ratio.log_ = Estimate::of(logs).mean;
  if (count > 1) ratio.variance_ = sample_variance(logs) / count;
  ratio.degrees_of_freedom_ = count - 1;
  return ratio;
}

// The degrees of freedom are Welch and Satterthwaite's.
Ratio Ratio::sum_of(std::span<const Ratio> terms) {
  Ratio sum{1};
  sum.variance_ = 0;
  double weighted_squares = 0;
  for (const Ratio& term : terms) {
    sum.log_ += term.log_;
    sum.variance_ += term.variance_;
    if (term.variance_ > 0)
      weighted_squares += term.variance_ * term.variance_ / term.degrees_of_freedom_;
  }
  sum.degrees_of_freedom_ = sum.variance_ * sum.variance_ / weighted_squares;
  return sum;
}

Ratio Ratio::of_pairs(std::span<const double> over, std::span<const double> under) {
  std::vector<double> logs = logs_of(over, 1);
  std::ranges::transform(logs, logs_of(under, -1), logs.begin(), std::plus{});
  return of_logs(logs);
}

Ratio Ratio::of_groups(std::span<const double> over, std::span<const double> under) {
  return sum_of(std::array{of_logs(logs_of(over, 1)), of_logs(logs_of(under, -1))});
}

Ratio Ratio::geometric_mean(std::span<const Ratio> ratios) {
  if (ratios.empty()) return {};
  Ratio mean = sum_of(ratios);
  const auto count = static_cast<double>(ratios.size());
  mean.log_ /= count;
  mean.variance_ /= count * count;
  return mean;
}

double Ratio::margin() const {
  return variance_ > 0 ? t_factor(degrees_of_freedom_) * std::sqrt(variance_) : variance_;
}

std::string Ratio::text() const {
  if (!has_interval()) return rounded(value());
  return fmt::format("{} ({}–{})", rounded(value()), rounded(low()), rounded(high()));
}

}  // namespace tessera::experiments
