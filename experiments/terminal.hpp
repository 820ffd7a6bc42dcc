#pragma once

// What the command shows to a person.

#include <tessera/experiments/run.hpp>

namespace tessera::experiments {

/// A bar on standard error that is wiped at the end. It draws nothing unless that is a terminal.
class ProgressBar {
 public:
  explicit ProgressBar(std::string label);
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void show(double share) const;

 private:
  std::string label_;
  bool is_visible_;
};

std::string result_table(std::span<const RunResult> results);
std::string catalogue();

}  // namespace tessera::experiments
