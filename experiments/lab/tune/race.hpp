#pragma once

// Finds the cheapest of some candidates from noisy runs. It knows nothing of heaps, so that it can
// be tested by simulation.

#include <functional>
#include <optional>
#include <random>
#include <vector>

namespace tessera::experiments {

enum class Standing : std::uint8_t {
  best,
  tied,       // the runs cannot tell it from the best
  set_aside,  // it was behind when time ran short, which proves nothing
  worse,
  failed,
};

struct Lap {
  std::optional<double> cost;  // above zero; nothing if the run failed
  double seconds = 0;
};

class Race {
 public:
  /// `is_fresh` is true for the runs that confirm.
  using Run = std::function<Lap(std::size_t candidate, bool is_fresh)>;

  /// The incumbent is a finalist unless it fails, and wins any tie. The budget can be overrun
  /// by the least that says anything: one round of all, and three of the finalists.
  Race(std::size_t candidates, std::size_t incumbent, double budget_seconds, Run run);

  /// None is the best if all have failed.
  std::vector<Standing> decide();

 private:
  struct Runner {
    std::vector<double> log_costs;  // since noise is a factor, and not a sum
    double seconds = 0;             // of its last run
    Standing standing = Standing::tied;
  };

  std::vector<std::size_t> finalists() const;
  void recall_the_beaten();
  void search();
  void drop_losers();
  void confirm(std::vector<std::size_t> finalists);
  void run_round(std::vector<std::size_t> field, bool is_fresh);

  /// Those still in the race, the cheapest first.
  std::vector<std::size_t> leaders() const;
  double mean_of(std::size_t runner) const;
  double seconds_for(const std::vector<std::size_t>& field) const;

  std::vector<Runner> runners_;
  std::size_t incumbent_;
  double budget_;
  Run run_;
  double spent_ = 0;
  std::mt19937 order_{1};
};

}  // namespace tessera::experiments
