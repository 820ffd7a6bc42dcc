#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <map>
#include <optional>

namespace tessera::internals {

/// A set of free numbers, kept as maximal runs of consecutive ones.
class FreeRuns {
 public:
  void add(std::size_t first, std::size_t count) {
    const std::size_t end = first + count;
    if (const auto below = first_by_end_.find(first); below != first_by_end_.end()) {
      first = below->second;
      first_by_end_.erase(below);
    }
    const auto above = first_by_end_.upper_bound(end);
    if (above != first_by_end_.end() && above->second == end) {
      above->second = first;
    } else {
      first_by_end_.emplace_hint(above, end, first);
    }
  }

  /// Returns the first number of `count` consecutive ones.
  std::optional<std::size_t> take_lowest(std::size_t count) {
    for (auto run = first_by_end_.begin(); run != first_by_end_.end(); ++run) {
      const auto [end, first] = *run;
      if (end - first < count) continue;
      run->second += count;
      if (run->second == end) first_by_end_.erase(run);
      return first;
    }
    return std::nullopt;
  }

  /// Takes all of these numbers, or none.
  bool take_exactly(std::size_t first, std::size_t count) {
    const auto run = first_by_end_.lower_bound(first + count);
    if (run == first_by_end_.end() || run->second > first) return false;
    if (run->second < first) first_by_end_.emplace_hint(run, first, run->second);
    run->second = first + count;
    if (run->second == run->first) first_by_end_.erase(run);
    return true;
  }

  std::size_t longest() const {
    std::size_t longest = 0;
    for (const auto& [end, first] : first_by_end_) longest = std::max(longest, end - first);
    return longest;
  }

  const std::map<std::size_t, std::size_t>& first_by_end() const { return first_by_end_; }

 private:
  std::map<std::size_t, std::size_t> first_by_end_;
};

}  // namespace tessera::internals
