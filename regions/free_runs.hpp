#pragma once

#include <cstddef>
#include <map>
#include <optional>

namespace tessera {

/// A set of free numbers, kept as maximal runs of consecutive ones.
class FreeRuns {
 public:
  void add(std::size_t first, std::size_t count);

  /// Returns the first number of `count` consecutive ones.
  std::optional<std::size_t> take_lowest(std::size_t count);
  /// Takes all of these numbers, or none.
  bool take_exactly(std::size_t first, std::size_t count);

  std::size_t longest() const;
  const std::map<std::size_t, std::size_t>& first_by_end() const { return first_by_end_; }

 private:
  std::map<std::size_t, std::size_t> first_by_end_;
};

}  // namespace tessera
