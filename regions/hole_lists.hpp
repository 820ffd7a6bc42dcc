#pragma once

#include <array>

#include <tessera/regions/object/object.hpp>

namespace tessera::internals {

/// Segregated free lists, for one thread at a time. Each small size has a list of its own, and each
/// larger power of two has four. The links are in the holes themselves.
class HoleLists {
 public:
  /// A header that is no object's, a size and a link.
  static constexpr std::size_t kSmallestHole = align_up(3 * sizeof(Word), kAlignment);

  /// A hole under kSmallestHole is left out.
  void add(Range hole);

  /// Moves every hole of `other` here.
  void splice(HoleLists& other);

  /// In constant time, nearly the smallest hole that fits. It may overlook one that barely does.
  Range take(std::size_t needed);

  /// Finds a hole that `take` overlooks. Those that it passes go down a list, and are not passed
  /// again.
  Range search(std::size_t needed);

  /// In the lists that `take` would look at for this size.
  std::size_t bytes(std::size_t needed = 0) const;

  /// No request of a higher class than this can be met.
  int top_class() const;
  static int class_of(std::size_t size);

 private:
  struct List {
    Address first = 0;
    Address last = 0;
    std::size_t bytes = 0;
  };

  void append(int size_class, List added);
  void link(int size_class, Range hole);
  Range pop(int size_class);
  Range first_of(int size_class) const;

  std::array<List, 128> lists_{};
  std::array<std::uint64_t, 2> filled_{};  // a bit for each list
};

}  // namespace tessera::internals
