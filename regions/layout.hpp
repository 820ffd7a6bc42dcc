#pragma once

#include <array>
#include <string>
#include <vector>

#include <tessera/regions/address.hpp>

namespace tessera {

/// An index into the type table, which all heaps share.
enum class TypeId : std::uint32_t {
  none,         // zeroed memory is never an object
  filler_word,  // eight unused bytes
  raw_words,    // an array that is never traced: unused space, or references not yet zeroed
};

enum class Shape : std::uint8_t {
  record,
  wide_record,  // has references past the reach of the mask
  data_array,
  reference_array,
};

/// What tracing reads for every object.
struct Layout {
  static constexpr std::size_t kMaskSlots = 64;

  std::uint64_t reference_mask = 0;  // bit n: the nth Word of a record is a slot
  std::uint32_t fixed_size = 0;      // a whole record, or an array's header and length
  std::uint16_t element_size = 0;    // zero for a record
  Shape shape = Shape::record;

  bool is_array() const { return element_size != 0; }
};

struct FieldDescription {
  std::string name;
  std::size_t offset = 0;
};

/// A type as plain data, so that no user code runs while tracing.
struct TypeDescription {
  std::string name;
  std::vector<FieldDescription> references;
  Layout layout;

  static TypeDescription record(std::string name, std::size_t payload_size,
                                std::vector<FieldDescription> references);
  static TypeDescription array(std::string name, Shape shape, std::size_t elements_offset,
                               std::size_t element_size);
};

inline constexpr std::size_t kMaxTypes = std::size_t{1} << 20;

/// Records are never humongous, so a new one is young and its first stores need no barrier.
inline constexpr std::size_t kMaxRecordSize = 16_KiB;

/// The header and the payload. Even an empty payload gets a byte, to have an address of its own.
constexpr std::size_t record_size(std::size_t payload_size) {
  return align_up(sizeof(Word) + (payload_size == 0 ? 1 : payload_size), kAlignment);
}

extern std::array<Layout, kMaxTypes> layout_table;

inline const Layout& layout_of(TypeId type) { return layout_table[static_cast<std::size_t>(type)]; }

TypeId register_type(TypeDescription description);

/// Registers the types that TypeId names. Any number of calls has the effect of one.
void register_builtin_types();

/// Null if no such type was registered.
const TypeDescription* describe(TypeId type);

}  // namespace tessera
