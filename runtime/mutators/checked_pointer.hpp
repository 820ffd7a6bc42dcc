#pragma once

#include <iterator>

#include <tessera/runtime/mutators/checks.hpp>

namespace tessera::internals::checks {

#if TESSERA_CHECKED

/// A pointer into an array that goes stale as a Ptr does. Reading, comparing and subtracting all go
/// through its conversion, and so through the check.
template <class E>
class Pointer {
 public:
  using iterator_concept = std::contiguous_iterator_tag;
  using iterator_category = std::random_access_iterator_tag;
  using value_type = E;
  using difference_type = std::ptrdiff_t;
  using pointer = E*;
  using reference = E&;

  Pointer() = default;
  Pointer(Address array, E* element) : array_{array}, element_{element} {}

  operator E*() const {
    if (element_ != nullptr) stamp_.check_iterator(array_);
    return element_;
  }
  E* operator->() const { return *this; }

  Pointer& operator+=(std::integral auto count) {
    element_ += count;
    return *this;
  }
  Pointer& operator-=(std::integral auto count) {
    element_ -= count;
    return *this;
  }
  Pointer& operator++() { return *this += 1; }
  Pointer& operator--() { return *this -= 1; }
  Pointer operator++(int) { return ++*this - 1; }
  Pointer operator--(int) { return --*this + 1; }
  friend Pointer operator+(Pointer at, std::integral auto count) { return at += count; }
  friend Pointer operator+(std::integral auto count, Pointer at) { return at += count; }
  friend Pointer operator-(Pointer at, std::integral auto count) { return at -= count; }

 private:
  Address array_ = 0;
  E* element_ = nullptr;
  Stamp stamp_;
};

template <class E>
Pointer<E> pointer_into(const void* array, E* element) {
  return {address_of(array), element};
}

#else

template <class E>
E* pointer_into(const void* /*array*/, E* element) {
  return element;
}

#endif

}  // namespace tessera::internals::checks
