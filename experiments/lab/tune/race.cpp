#include <algorithm>

#include <tessera/experiments/analysis/estimate.hpp>
#include <tessera/experiments/lab/tune/race.hpp>

namespace tessera::experiments {
namespace {

constexpr double kSearchShare = 0.55;  // of the budget
constexpr unsigned kMostSearchRounds = 6;
constexpr double kFewestFreshRounds = 3;
constexpr double kMostFreshRounds = 10;
constexpr double kHopelessRatio = 2;  // after one run, when the noise is not yet known

}  // namespace

Race::Race(std::size_t candidates, std::size_t incumbent, double budget_seconds, Run run)
    : runners_(candidates), incumbent_{incumbent}, budget_{budget_seconds}, run_{std::move(run)} {}

std::vector<Standing> Race::decide() {
  search();
  // The leaders owe part of their lead to luck, so only fresh runs can judge them. If they all
  // fail there, the next ones get their turn.
  const auto has_winner = [&] {
    return std::ranges::count(runners_, Standing::best, &Runner::standing) != 0;
  };
  while (!has_winner() && !leaders().empty()) {
    confirm(finalists());
    if (!has_winner() && leaders().empty()) recall_the_beaten();
  }
  std::vector<Standing> standings(runners_.size());
  std::ranges::transform(runners_, standings.begin(), &Runner::standing);
  return standings;
}

/// The first two, and the incumbent.
std::vector<std::size_t> Race::finalists() const {
  std::vector<std::size_t> chosen = leaders();
  chosen.resize(std::min<std::size_t>(chosen.size(), 2));
  if (incumbent_ < runners_.size() && runners_[incumbent_].standing != Standing::failed &&
      std::ranges::count(chosen, incumbent_) == 0) {
    chosen.push_back(incumbent_);
  }
  return chosen;
}

void Race::recall_the_beaten() {
  for (Runner& runner : runners_) {
    if (runner.standing != Standing::failed) runner.standing = Standing::tied;
  }
}

void Race::search() {
  for (unsigned round = 0; round < kMostSearchRounds; ++round) {
    std::vector<std::size_t> field = leaders();
    // Each round may take half of the time that is left, so that the leaders get several.
    while (round != 0 && field.size() > 2 &&
           seconds_for(field) > (kSearchShare * budget_ - spent_) / 2) {
      runners_[field.back()].standing = Standing::set_aside;
      field.pop_back();
    }
    if (round != 0 && field.size() <= 2) return;
    run_round(field, false);
    drop_losers();
  }
}

void Race::drop_losers() {
  const std::vector<std::size_t> field = leaders();
  if (field.size() < 2) return;
  const std::size_t runs = runners_[field.front()].log_costs.size();
  double margin = std::log(kHopelessRatio);
  if (runs > 1) {
    double variance = 0;
    for (const std::size_t i : field)
      variance += sample_variance(runners_[i].log_costs) / static_cast<double>(field.size());
    margin = t_factor(static_cast<double>(field.size() * (runs - 1))) *
             std::sqrt(2 * variance / static_cast<double>(runs));
  }
  for (const std::size_t i : field) {
    if (mean_of(i) - mean_of(field.front()) > margin) runners_[i].standing = Standing::worse;
  }
}

void Race::confirm(std::vector<std::size_t> finalists) {
  for (const std::size_t i : finalists) runners_[i] = {.seconds = runners_[i].seconds};
  // Fixed beforehand: stopping at the first clear difference would find one in mere noise.
  const double affordable = (budget_ - spent_) / seconds_for(finalists);
  const auto rounds = static_cast<int>(
      finalists.size() == 1 ? kFewestFreshRounds
                            : std::clamp(affordable, kFewestFreshRounds, kMostFreshRounds));
  for (int round = 0; round < rounds; ++round) {
    run_round(finalists, true);
    std::erase_if(finalists,
                  [&](std::size_t i) { return runners_[i].standing == Standing::failed; });
  }
  if (finalists.empty()) return;
  const std::size_t best =
      std::ranges::min(finalists, {}, [&](std::size_t i) { return mean_of(i); });
  for (const std::size_t i : finalists) {
    std::vector<double> differences = runners_[i].log_costs;  // round by round, as machines drift
    std::ranges::transform(differences, runners_[best].log_costs, differences.begin(),
                           std::minus{});
    if (Estimate::of(differences).low() > 0) runners_[i].standing = Standing::worse;
  }
  const bool keeps_incumbent = std::ranges::count(finalists, incumbent_) != 0 &&
                               runners_[incumbent_].standing == Standing::tied;
  runners_[keeps_incumbent ? incumbent_ : best].standing = Standing::best;
}

void Race::run_round(std::vector<std::size_t> field, bool is_fresh) {
  std::ranges::shuffle(field, order_);
  for (const std::size_t i : field) {
    const Lap lap = run_(i, is_fresh);
    spent_ += runners_[i].seconds = lap.seconds;
    if (lap.cost) {
      runners_[i].log_costs.push_back(std::log(*lap.cost));
    } else {
      runners_[i].standing = Standing::failed;
    }
  }
}

std::vector<std::size_t> Race::leaders() const {
  std::vector<std::size_t> field;
  for (std::size_t i = 0; i < runners_.size(); ++i) {
    if (runners_[i].standing == Standing::tied) field.push_back(i);
  }
  std::ranges::sort(field, {}, [&](std::size_t i) { return std::pair{mean_of(i), i}; });
  return field;
}

double Race::mean_of(std::size_t runner) const {
  const std::vector<double>& log_costs = runners_[runner].log_costs;
  return log_costs.empty() ? 0 : Estimate::of(log_costs).mean;
}

double Race::seconds_for(const std::vector<std::size_t>& field) const {
  double seconds = 0;
  for (const std::size_t i : field) seconds += runners_[i].seconds;
  return seconds;
}

}  // namespace tessera::experiments
