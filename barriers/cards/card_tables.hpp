#pragma once

#include <algorithm>
#include <array>

#include <tessera/regions/object/address.hpp>
#include <tessera/regions/os/mapping.hpp>

namespace tessera::internals {

/// Two tables with a byte for each 512 of the heap. Mutators dirty the cards of the primary one.
/// Refinement swaps the two and reads the other, which nobody writes, so neither side needs a
/// fence (JEP 522).
class CardTables {
 public:
  static constexpr std::size_t kCardSize = 512;
  static constexpr std::uint8_t kClean = 0;
  static constexpr std::uint8_t kDirty = 1;

  CardTables(Range heap, const Backing& backing)
      : heap_{heap}, first_{heap, backing}, second_{heap, backing} {}

  std::span<std::uint8_t> primary(Range range) const { return cards(tables_[0], range); }
  std::span<std::uint8_t> secondary(Range range) const { return cards(tables_[1], range); }

  /// Each mutator goes on with the table that it had until it is told: see CardMarker::follow.
  void swap() { std::swap(tables_[0], tables_[1]); }

  /// Nobody may be storing into the range.
  void clean(Range range) const {
    for (std::uint8_t* table : tables_) std::ranges::fill(cards(table, range), kClean);
  }

  /// In a pause.
  bool is_dirty(Address slot) const {
    return (primary({slot, slot + 1})[0] | secondary({slot, slot + 1})[0]) != kClean;
  }

  /// The primary card of an Address lies at this plus the Address over kCardSize.
  std::uintptr_t bias() const {
    return reinterpret_cast<std::uintptr_t>(tables_[0]) - heap_.begin / kCardSize;
  }

 private:
  struct Table {
    Table(Range heap, const Backing& backing)
        : mapping{heap.size() / kCardSize, Mapping::Access::none},
          memory{mapping.bytes(), backing} {}

    Mapping mapping;
    Commitment memory;
  };

  std::span<std::uint8_t> cards(std::uint8_t* table, Range range) const {
    return {table + (range.begin - heap_.begin) / kCardSize,
            table + divide_up(range.end - heap_.begin, kCardSize)};
  }

  Range heap_;
  Table first_;
  Table second_;
  std::array<std::uint8_t*, 2> tables_{first_.mapping.as<std::uint8_t>(),
                                       second_.mapping.as<std::uint8_t>()};
};

}  // namespace tessera::internals
