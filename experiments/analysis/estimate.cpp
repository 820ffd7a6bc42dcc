#include <boost/math/distributions/students_t.hpp>
#include <boost/math/statistics/univariate_statistics.hpp>

#include <tessera/experiments/analysis/estimate.hpp>

namespace tessera::experiments {

double t_factor(double degrees_of_freedom) {
  return quantile(boost::math::students_t{degrees_of_freedom}, 0.975);
}

double sample_variance(std::span<const double> values) {
  return boost::math::statistics::sample_variance(values.begin(), values.end());
}

Estimate Estimate::of(std::span<const double> values) {
  if (values.empty()) return {};
  const double mean = boost::math::statistics::mean(values.begin(), values.end());
  if (values.size() == 1) return {mean};
  const double error = std::sqrt(sample_variance(values) / static_cast<double>(values.size()));
  return {mean, t_factor(static_cast<double>(values.size() - 1)) * error};
}

}  // namespace tessera::experiments
