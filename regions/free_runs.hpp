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

  std::size_t longest() const;

 private:
  std::map<std::size_t, std::size_t> first_by_end_;
};

}  // namespace tessera
