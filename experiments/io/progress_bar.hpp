#pragma once

#include <string>

namespace tessera::experiments {

/// A bar on standard error that is wiped at the end. It draws nothing unless that is a terminal.
class ProgressBar {
 public:
  explicit ProgressBar(std::string label);
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  static bool is_visible();

  void show(double share, const std::string& note = {}) const;

 private:
  std::string label_;
};

}  // namespace tessera::experiments
