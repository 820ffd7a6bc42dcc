#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include <tessera/config.h>
#include <tessera/regions/non_copyable.hpp>

namespace tessera::internals {

inline constexpr bool kChecked = TESSERA_CHECKED != 0;
inline constexpr unsigned kReferenceBits = TESSERA_REFERENCE_BITS;

/// An integer as wide as a reference. Headers, array lengths and log entries are one Word each.
using Word = std::conditional_t<kReferenceBits == 32, std::uint32_t, std::uint64_t>;

/// A position in the reservation that all heaps of the process share, in bytes from its base.
using Address = std::size_t;

/// What a slot holds: null, a packed object address, or a small integer (low bit set).
enum class Ref : Word { null = 0 };

inline constexpr std::size_t kAlignment = 8;
inline constexpr std::size_t kCacheLine = 64;

/// Set once, before the first heap exists.
inline std::byte* base_of_heaps = nullptr;
inline std::size_t size_of_heaps = 0;

template <class T = std::byte>
T* pointer_to(Address address) {
  return reinterpret_cast<T*>(base_of_heaps + address);
}

inline Address address_of(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer) -
         reinterpret_cast<std::uintptr_t>(base_of_heaps);
}

inline bool is_in_a_heap(const void* pointer) { return address_of(pointer) < size_of_heaps; }

// Scaling by 4 rather than 8 lets a Word name any slot, and leaves an object's low bit clear.
constexpr Word pack(Address address) { return static_cast<Word>(address / 4); }
constexpr Address unpack(Word packed) { return Address{packed} * 4; }

constexpr Ref ref_to(Address object) { return Ref{pack(object)}; }
constexpr Address target_of(Ref ref) { return unpack(static_cast<Word>(ref)); }
constexpr bool is_object(Ref ref) { return ref != Ref::null && (static_cast<Word>(ref) & 1) == 0; }

/// Pairs with store_ref and with any swap of the slot, which publish the target's header and
/// fields.
inline Ref load_ref(const Ref& slot) {
  return std::atomic_ref{const_cast<Ref&>(slot)}.load(std::memory_order_acquire);
}

inline void store_ref(Ref& slot, Ref value) {
  std::atomic_ref{slot}.store(value, std::memory_order_release);
}

inline Ref& slot_at(Address slot) { return *pointer_to<Ref>(slot); }

struct Range {
  Address begin = 0;
  Address end = 0;

  std::size_t size() const { return end - begin; }
  bool empty() const { return begin == end; }
  bool contains(Address address) const { return begin <= address && address < end; }
  bool operator==(const Range&) const = default;
};

/// Empty if the two have nothing in common.
constexpr Range overlap(Range a, Range b) {
  const Address begin = std::max(a.begin, b.begin);
  return {begin, std::max(begin, std::min(a.end, b.end))};
}

inline std::span<std::byte> bytes_of(Range range) {
  return {pointer_to(range.begin), range.size()};
}

/// Zero if `amount` is the larger.
constexpr std::size_t less_by(std::size_t value, std::size_t amount) {
  return value - std::min(value, amount);
}

constexpr std::size_t divide_up(std::size_t value, std::size_t unit) {
  return (value + unit - 1) / unit;
}

constexpr std::size_t align_up(std::size_t value, std::size_t unit) {
  return divide_up(value, unit) * unit;
}

}  // namespace tessera::internals

namespace tessera::inline literals {
constexpr std::size_t operator""_KiB(unsigned long long count) { return count << 10; }
constexpr std::size_t operator""_MiB(unsigned long long count) { return count << 20; }
constexpr std::size_t operator""_GiB(unsigned long long count) { return count << 30; }
}  // namespace tessera::inline literals
