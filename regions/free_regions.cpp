#include <algorithm>

#include <tessera/regions/free_regions.hpp>
#include <tessera/regions/race_points.hpp>
#include <tessera/regions/sharing.hpp>

namespace tessera::internals {
namespace {

constexpr std::size_t kBits = 64;

constexpr std::uint64_t bit_of(RegionIndex region) { return std::uint64_t{1} << region % kBits; }

}  // namespace

// A taker lowers the count before it clears a bit, and `add` raises it after setting one. So a
// taker that has got past the count is sure to find a bit.

FreeRegions::FreeRegions(std::size_t regions, const Placement& placement)
    : placement_{placement}, words_(divide_up(regions, kBits)), nodes_(placement.nodes() + 1) {
  for (Node& node : nodes_) node.own.resize(words_.size());
  std::ranges::fill(nodes_.back().own, ~std::uint64_t{0});
  for (RegionIndex i = 0; i < regions; ++i)
    nodes_[placement.node_of(i)].own[i / kBits] |= bit_of(i);
}

std::optional<RegionIndex> FreeRegions::take_one(std::size_t node, RegionIndex ceiling,
                                                 std::size_t keep_free) {
  if (!reserve(1, keep_free)) return std::nullopt;
  race_point();
  const auto hint = [](const Node& of) { return of.lowest.load(std::memory_order_relaxed); };
  const RegionIndex end = words_.size() * kBits;
  std::optional<RegionIndex> region;
  if (placement_.nodes() > 1) region = take_from(nodes_[node], hint(nodes_[node]), ceiling);
  if (!region) region = take_from(nodes_.back(), hint(nodes_.back()), end);
  while (!region) region = take_from(nodes_.back(), 0, end);
  return region;
}

std::optional<RegionIndex> FreeRegions::take_run(std::size_t length, std::size_t keep_free) {
  while (const auto first = highest_run(length)) {
    if (!reserve(length, keep_free)) break;
    if (claim_reserved(*first, length)) return first;
  }
  return std::nullopt;
}

bool FreeRegions::take_exactly(RegionIndex first, std::size_t length) {
  for (RegionIndex region = first; region < first + length; ++region) {
    if ((words_[region / kBits].load() & bit_of(region)) == 0) return false;
  }
  return reserve(length, 0) && claim_reserved(first, length);
}

/// If it fails, the reservation is undone too.
bool FreeRegions::claim_reserved(RegionIndex first, std::size_t length) {
  race_point();
  std::size_t claimed = 0;
  while (claimed < length && claim(first + claimed)) ++claimed;
  if (claimed == length) return true;
  set(first, claimed);
  count_.fetch_add(length);
  return false;
}

std::size_t FreeRegions::longest_run() const {
  std::size_t longest = 0;
  for (std::size_t region = 0, run = 0; region < words_.size() * kBits; ++region) {
    run = (words_[region / kBits].load() & bit_of(region)) != 0 ? run + 1 : 0;
    longest = std::max(longest, run);
  }
  return longest;
}

std::optional<RegionIndex> FreeRegions::find_among_lowest(
    std::size_t count, const std::function<bool(RegionIndex)>& test) const {
  std::size_t word = nodes_.back().lowest.load(std::memory_order_relaxed);
  for (; word < words_.size() && count > 0; ++word) {
    for (std::uint64_t free = words_[word].load(); free != 0 && count > 0;
         free &= free - 1, --count) {
      const RegionIndex region = word * kBits + static_cast<std::size_t>(std::countr_zero(free));
      if (test(region)) return region;
    }
  }
  return std::nullopt;
}

void FreeRegions::add(RegionIndex first, std::size_t length) {
  set(first, length);
  count_.fetch_add(length);
}

void FreeRegions::clear() {
  for (auto& word : words_) word.store(0);
  count_.store(0);
}

bool FreeRegions::reserve(std::size_t length, std::size_t keep_free) {
  for (std::size_t free = count(); free >= length + keep_free;) {
    ++thread_sharing.atomics;
    if (count_.compare_exchange_weak(free, free - length)) return true;
  }
  return false;
}

bool FreeRegions::claim(RegionIndex region) {
  ++thread_sharing.atomics;
  return (words_[region / kBits].fetch_and(~bit_of(region)) & bit_of(region)) != 0;
}

void FreeRegions::set(RegionIndex first, std::size_t length) {
  for (RegionIndex region = first; region < first + length; ++region) {
    words_[region / kBits].fetch_or(bit_of(region));
    for (Node* node : {&nodes_[placement_.node_of(region)], &nodes_.back()}) {
      if (region / kBits < node->lowest.load(std::memory_order_relaxed))
        node->lowest.store(region / kBits, std::memory_order_relaxed);
    }
  }
}

std::optional<RegionIndex> FreeRegions::take_from(Node& node, std::size_t first_word,
                                                  RegionIndex ceiling) {
  for (std::size_t word = first_word; word < words_.size(); ++word) {
    while (const std::uint64_t free = words_[word].load() & node.own[word]) {
      const RegionIndex region = word * kBits + static_cast<std::size_t>(std::countr_zero(free));
      if (region >= ceiling) return std::nullopt;
      if (!claim(region)) continue;
      if (word != node.lowest.load(std::memory_order_relaxed))
        node.lowest.store(word, std::memory_order_relaxed);
      return region;
    }
  }
  return std::nullopt;
}

std::optional<RegionIndex> FreeRegions::highest_run(std::size_t length) const {
  std::size_t run = 0;
  for (std::size_t word = words_.size(); word-- > 0;) {
    const std::uint64_t free = words_[word].load();
    if (free == 0) run = 0;
    for (std::size_t bit = kBits; free != 0 && bit-- > 0;) {
      run = (free & bit_of(bit)) != 0 ? run + 1 : 0;
      if (run == length) return word * kBits + bit;
    }
  }
  return std::nullopt;
}

}  // namespace tessera::internals
