#pragma once

#include <limits>
#include <span>
#include <string_view>

#include <tessera/runtime/mutators/checked_pointer.hpp>
#include <tessera/runtime/mutators/iterator.hpp>

namespace tessera::internals {

/// A managed array. Mutator::make_array makes one.
template <class E>
class Array {
  static_assert(
      kIsField<E> || (!AnyHandle<E> && !kHoldsPtr<E> && std::is_trivially_destructible_v<E> &&
                      (std::is_trivially_copyable_v<E> || HasFields<E>)),
      "an array holds Fields, or plain data, or structs that list their Fields in Traced");
  static_assert(alignof(E) <= kAlignment, "the heap aligns to 8 bytes");
  static_assert(sizeof(E) <= std::numeric_limits<decltype(Layout::element_size)>::max());

 public:
  using Element = E;
  static constexpr std::size_t kElementsOffset = align_up(sizeof(Word), alignof(E));

  /// The bytes that an array of this length takes in the heap.
  static constexpr std::size_t size_for(std::size_t length) {
    return align_up(kHeaderSize + kElementsOffset + length * sizeof(E), kAlignment);
  }

  Array() = delete;
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;

  std::size_t size() const { return length_; }

  E& operator[](std::size_t index) {
    checks::index_in_bounds(index, size());
    return data()[index];
  }

  /// Like a Ptr, these are valid until the next call that may collect.
  E* data() { return reinterpret_cast<E*>(reinterpret_cast<std::byte*>(this) + kElementsOffset); }
  auto begin() { return checks::pointer_into(this, data()); }
  auto end() { return checks::pointer_into(this, data() + size()); }

 private:
  Word length_;
};

template <class Self, class E>
class Methods<Self, Array<E>> : public RangeMethods<Self, Array<E>> {
 public:
  /// The text of a String, which like a Ptr is valid until the next call that may collect.
  std::string_view view() const
    requires std::same_as<E, char>
  {
    return {(*this)->data(), this->size()};
  }
};

template <class T>
using ReferenceArray = Array<Field<T>>;

template <class T>
inline constexpr bool kIsArray = false;
template <class E>
inline constexpr bool kIsArray<Array<E>> = true;

}  // namespace tessera::internals
