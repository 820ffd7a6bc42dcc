#include <fmt/format.h>
#include <fmt/ranges.h>

#include <tessera/experiments/analysis/summary_output.hpp>
#include <tessera/experiments/lab/repeats.hpp>

namespace tessera::experiments {
namespace {

/// A metric in each run that has it.
struct Observed {
  Observed(const Repeats& repeats, const Metric& wanted) {
    for (std::size_t i = 0; i < repeats.trials.size(); ++i) {
      const Trial& trial = repeats.trials[i];
      if (const auto value = trial.is_ok() ? wanted.in(trial.result) : std::nullopt) {
        values.push_back(*value);
        rounds.push_back(repeats.rounds.at(i));
      }
    }
  }

  std::vector<double> values;
  std::vector<std::size_t> rounds;
};

}  // namespace

void Repeats::add(Trial trial, std::size_t round) {
  trials.push_back(std::move(trial));
  rounds.push_back(round);
}

Estimate Repeats::estimate(
    const std::function<std::optional<double>(const Json&)>& value_in) const {
  std::vector<double> values;
  for (const Trial& trial : trials) {
    if (const auto value = trial.is_ok() ? value_in(trial.result) : std::nullopt)
      values.push_back(*value);
  }
  return Estimate::of(values);
}

Estimate Repeats::estimate(std::string_view metric_name) const {
  const Metric& wanted = metric(metric_name);
  const std::vector<double> values = Observed{*this, wanted}.values;
  if (wanted.is_maximum() && !values.empty()) return {std::ranges::max(values)};
  return Estimate::of(values);
}

Ratio Repeats::over(const Repeats& other, std::string_view metric_name) const {
  const Metric& wanted = metric(metric_name);
  if (wanted.is_maximum()) return Ratio{mean(metric_name) / other.mean(metric_name)};
  const Observed own{*this, wanted};
  const Observed theirs{other, wanted};
  return own.rounds == theirs.rounds ? Ratio::of_pairs(own.values, theirs.values)
                                     : Ratio::of_groups(own.values, theirs.values);
}

bool Repeats::was_interleaved_with(const Repeats& other) const {
  std::vector<std::size_t> shared;
  std::ranges::set_intersection(rounds, other.rounds, std::back_inserter(shared));
  return 2 * shared.size() > std::max(rounds.size(), other.rounds.size());
}

bool Repeats::is_thin(std::string_view metric_name) const {
  const Metric& wanted = metric(metric_name);
  return wanted.quantile != 0 && std::isfinite(mean(metric_name)) &&
         !has_enough_samples(mean(wanted.samples().name), wanted.quantile);
}

std::string Repeats::text_of(std::string_view metric_name) const {
  const Estimate value = estimate(metric_name);
  std::string text = rounded(value.mean) + (is_thin(metric_name) ? "*" : "");
  if (!std::isfinite(value.margin)) return text;
  const std::size_t point = text.find('.');
  const std::size_t decimals =
      point == std::string::npos ? 0 : rounded(value.mean).size() - point - 1;
  return fmt::format("{} ± {:.{}f}", text, value.margin, decimals);
}

std::size_t Repeats::count(Status status) const {
  return static_cast<std::size_t>(std::ranges::count(trials, status, &Trial::status));
}

std::string Repeats::failures() const {
  std::vector<std::string> parts;
  for (std::size_t status = 1; status < kStatusNames.size(); ++status) {
    if (const std::size_t times = count(static_cast<Status>(status)); times != 0)
      parts.push_back(fmt::format("{} {}", times, kStatusNames.at(status)));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

std::size_t Repeats::count_starved() const {
  return static_cast<std::size_t>(std::ranges::count_if(trials, &Trial::was_starved));
}

}  // namespace tessera::experiments
