#pragma once

#include <set>

#include <tessera/experiments/lab/settings.hpp>

namespace tessera::experiments {

struct Cell {
  Settings planned;   // a value of each axis that makes a difference to it
  Settings settings;  // as it runs, with its heap in bytes
};

/// Finds the cell that serves a point. It goes by the cells alone, so a saved sweep keeps its
/// meaning when a later version has other ideas of what a collector ignores.
class CellIndex {
 public:
  explicit CellIndex(const std::vector<Cell>& cells) {
    for (const Cell& cell : cells) add(cell);
  }

  void add(const Cell& cell) {
    numbers_.emplace(cell.planned, count_++);
    std::vector<std::string> flags;
    for (const auto& [flag, value] : cell.planned) flags.push_back(flag);
    shapes_.insert(flags);
  }

  std::optional<std::size_t> find(const Settings& point) const {
    for (const std::vector<std::string>& flags : shapes_) {
      Settings part;
      for (const std::string& flag : flags) part[flag] = value_of(point, flag);
      if (const auto found = numbers_.find(part); found != numbers_.end()) return found->second;
    }
    return {};
  }

 private:
  std::map<Settings, std::size_t> numbers_;
  std::set<std::vector<std::string>> shapes_;  // the sets of axes that some cell has
  std::size_t count_ = 0;
};

}  // namespace tessera::experiments
