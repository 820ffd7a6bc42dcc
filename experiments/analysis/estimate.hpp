#pragma once

#include <cmath>
#include <span>

namespace tessera::experiments {

/// A mean with its 95% confidence interval, by Student's t. What the values cannot give is NaN.
struct Estimate {
  double mean = NAN;
  double margin = NAN;

  static Estimate of(std::span<const double> values);
  double low() const { return mean - margin; }
  double high() const { return mean + margin; }
};

/// How many standard errors make that interval.
double t_factor(double degrees_of_freedom);

double sample_variance(std::span<const double> values);

}  // namespace tessera::experiments
