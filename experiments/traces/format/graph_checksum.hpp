#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

namespace tessera::traces {

/// A digest of a graph's shape, which does not depend on where its objects lie: they are numbered
/// in the order of a breadth-first search. The caller adds the roots as edges. Then for each object
/// that `next` gives, it adds the object's type and length, and its edges.
class GraphChecksum {
 public:
  /// An object is any number but zero, which is null.
  void add_edge(std::uint64_t target) {
    const auto [entry, is_new] = numbers_.try_emplace(target, numbers_.size());
    if (is_new) found_.push_back(target);
    add(entry->second);
  }

  void add(std::uint64_t number) { sum_ = (sum_ ^ sum_ >> 32 ^ number) * 0x9e3779b97f4a7c15; }

  std::optional<std::uint64_t> next() {
    return visited_ < found_.size() ? std::optional{found_[visited_++]} : std::nullopt;
  }

  std::uint64_t value() const { return sum_; }

 private:
  std::unordered_map<std::uint64_t, std::uint64_t> numbers_{{0, 0}};
  std::vector<std::uint64_t> found_;
  std::size_t visited_ = 0;
  std::uint64_t sum_ = 1;
};

}  // namespace tessera::traces
