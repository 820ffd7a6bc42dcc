#pragma once

// An object's address is that of its 8-aligned payload, and its header is the Word before. A Range
// of objects is counted from payload to payload, so its bytes begin and end one header earlier.

#include <algorithm>
#include <bit>
#include <cstring>

#include <tessera/regions/object/address.hpp>
#include <tessera/regions/object/layout.hpp>

namespace tessera::internals {

inline constexpr std::size_t kHeaderSize = sizeof(Word);

/// From the low bit up: copied, self-forwarded, six bits for an age or a reference count, the type.
/// The header of a copied object holds the reference to its copy instead.
class Header {
 public:
  static constexpr unsigned kMaxAge = 15;
  static constexpr unsigned kMaxCount = 63;

  constexpr Header() = default;
  constexpr explicit Header(TypeId type) : bits_{static_cast<Word>(type) << kTypeShift} {}
  static Header forwarding_to(Address copy) { return Header{pack(copy) | kCopied}; }

  TypeId type() const { return static_cast<TypeId>(bits_ >> kTypeShift); }
  const Layout& layout() const { return layout_of(type()); }
  Header with_type(TypeId type) const {
    return Header{(bits_ & ((Word{1} << kTypeShift) - 1)) | Header{type}.bits_};
  }
  unsigned age() const { return (bits_ & kAgeMask) >> kAgeShift; }
  Header older_by(unsigned pauses) const { return Header{bits_ + (pauses << kAgeShift)}; }

  unsigned count() const { return (bits_ & kCountMask) >> kAgeShift; }
  Header with_count(unsigned count) const {
    return Header{(bits_ & ~kCountMask) | count << kAgeShift};
  }

  /// Whether the evacuation under way has decided where the object goes: to a copy, or nowhere. One
  /// that stays where it is, because it is pinned or there was no room, is self-forwarded.
  bool is_forwarded() const { return (bits_ & (kCopied | kSelfForwarded)) != 0; }
  bool is_copied() const { return (bits_ & kCopied) != 0; }
  Address forwardee(Address object) const {
    return is_copied() ? unpack(bits_ & ~kCopied) : object;
  }
  Header self_forwarded() const { return Header{bits_ | kSelfForwarded}; }
  Header restored() const { return Header{bits_ & ~kSelfForwarded}; }

  bool operator==(const Header&) const = default;

 private:
  static constexpr Word kCopied = 1;
  static constexpr Word kSelfForwarded = 2;
  static constexpr unsigned kAgeShift = 2;
  static constexpr Word kAgeMask = Word{kMaxAge} << kAgeShift;
  static constexpr Word kCountMask = Word{kMaxCount} << kAgeShift;
  static constexpr unsigned kTypeShift = 8;

  constexpr explicit Header(Word bits) : bits_{bits} {}

  Word bits_ = 0;
};

inline Header& header_at(Address object) { return *pointer_to<Header>(object - kHeaderSize); }

/// Pairs with change_type, for the zeroes of a large array, and with a forwarding exchange.
inline Header load_header(Address object) {
  return std::atomic_ref{header_at(object)}.load(std::memory_order_acquire);
}

/// Changes the header of an object that the program may be using, as a collector may meanwhile.
template <class Change>
void update_header(Address object, Change change) {
  const std::atomic_ref header{header_at(object)};
  for (Header seen = header.load(); !header.compare_exchange_weak(seen, change(seen));) {
  }
}

inline void change_type(Address object, TypeId type) {
  update_header(object, [&](Header header) { return header.with_type(type); });
}

inline Word& array_length(Address array) { return *pointer_to<Word>(array); }

inline std::size_t array_size(const Layout& layout, std::size_t length) {
  return align_up(layout.fixed_size + length * layout.element_size, kAlignment);
}

inline Address array_element(Address array, const Layout& layout, std::size_t index) {
  return array - kHeaderSize + layout.fixed_size + index * layout.element_size;
}

inline std::size_t size_of(Address object, const Layout& layout) {
  return layout.is_array() ? array_size(layout, array_length(object)) : layout.fixed_size;
}

inline std::size_t size_of(Address object) { return size_of(object, load_header(object).layout()); }

inline Range array_elements(Address array, const Layout& layout) {
  return {array_element(array, layout, 0), array_element(array, layout, array_length(array))};
}

/// The elements of an array of references.
inline Range array_slots(Address array) {
  const Address first = array + sizeof(Word);
  return {first, first + std::size_t{array_length(array)} * sizeof(Ref)};
}

template <class Visit>
[[gnu::always_inline]] inline void for_each_slot(Range slots, Visit&& visit) {
  for (Address slot = slots.begin; slot < slots.end; slot += sizeof(Ref)) visit(slot);
}

/// The slots of a record, or of one element of an array of records. An array of data has none.
template <class Visit>
[[gnu::always_inline]] inline void for_each_field(Address object, Header header,
                                                  const Layout& layout, Visit&& visit) {
  for (std::uint64_t mask = layout.reference_mask; mask != 0; mask &= mask - 1) {
    visit(object + static_cast<unsigned>(std::countr_zero(mask)) * sizeof(Word));
  }
  if (!layout.is_wide) [[likely]]
    return;
  for (const FieldDescription& field : describe(header.type())->references) {
    if (field.offset >= Layout::kMaskSlots * sizeof(Word)) visit(object + field.offset);
  }
}

/// The slots in a part of an array of records. The part may begin and end inside an element, as a
/// card or a chunk does.
template <class Visit>
[[gnu::always_inline]] inline void for_each_record_slot(Address array, Header header, Range part,
                                                        Visit&& visit) {
  const Layout& layout = header.layout();
  const std::size_t offset = (part.begin - array_element(array, layout, 0)) % layout.element_size;
  for (Address element = part.begin - offset; element < part.end; element += layout.element_size) {
    for_each_field(element, header, layout, [&](Address slot) {
      if (part.contains(slot)) visit(slot);
    });
  }
}

/// The slots in a part of the elements of either kind of array that has any.
template <class Visit>
[[gnu::always_inline]] inline void for_each_slot(Address array, Header header, Range part,
                                                 Visit&& visit) {
  if (header.layout().shape == Shape::reference_array) [[likely]]
    return for_each_slot(part, visit);
  for_each_record_slot(array, header, part, visit);
}

template <class Visit>
[[gnu::always_inline]] inline void for_each_slot(Address object, Header header, Visit&& visit) {
  const Layout& layout = header.layout();
  if (!layout.is_array_with_slots()) return for_each_field(object, header, layout, visit);
  for_each_slot(object, header, array_elements(object, layout), visit);
}

/// Such as "field Node::left", "element 7" or "element 7, field Entry::key".
std::string slot_name(Address object, Address slot);

/// The range must be walkable: nothing but objects and fillers.
template <class Visit>
[[gnu::always_inline]] inline void for_each_slot_of_each(Range objects, Visit&& visit) {
  for (Address object = objects.begin; object < objects.end;) {
    __builtin_prefetch(pointer_to(object + 1_KiB));
    const Header header = header_at(object);
    for_each_slot(object, header, visit);
    object += size_of(object, header.layout());
  }
}

inline void zero_objects(Range range) {
  std::memset(pointer_to(range.begin - kHeaderSize), 0, range.size());
}

/// No header has this value. As a reference, it leads to one place that is nearly 14 GiB up.
inline constexpr auto kScribbled = static_cast<Word>(0xdadadadadadadada);

/// Overwrites freed objects, so that a stale reference to one shows at once.
inline void scribble(Range range) {
  std::memset(pointer_to(range.begin - kHeaderSize), kScribbled & 0xff, range.size());
}

/// Covers unused space with one dead object, so that a walk from object to object can cross it.
inline void fill_gap(Range gap) {
  if (gap.empty()) return;
  if (gap.size() == kAlignment) {
    header_at(gap.begin) = Header{TypeId::filler_word};
  } else {
    header_at(gap.begin) = Header{TypeId::raw_words};
    array_length(gap.begin) = static_cast<Word>(gap.size() / sizeof(Word) - 2);
  }
}

}  // namespace tessera::internals
