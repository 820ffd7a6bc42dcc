#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <tessera/regions/object/address.hpp>

namespace tessera::internals {

/// An index into the type table, which all heaps share.
enum class TypeId : std::uint32_t {
  none,         // zeroed memory is never an object
  filler_word,  // eight unused bytes
  raw_words,    // an array that is never traced: unused space, or references not yet zeroed
};

/// The last two are the arrays with slots, so that one comparison tells them from the rest.
enum class Shape : std::uint8_t {
  record,
  data_array,
  reference_array,
  record_array,  // each element is a struct with slots, and has no header
};

/// How tracers treat a record beyond following its slots. From `soft` on it is a Reference, whose
/// first slot holds its target.
enum class Role : std::uint8_t {
  plain,
  instance,  // keeps its class, which could otherwise be unloaded
  soft,
  weak,
  ephemeron,
  finalizer,  // registers its target for finalization
  phantom,
  cleanup,       // a phantom whose action goes to the F-Queue
  watcher,       // follows a finalized object, to report what became of it
  class_anchor,  // a phantom in a trace of the whole heap, and strong otherwise
};

class Mutator;
using Finalizer = std::function<void(Mutator&, Ref)>;

/// What tracing reads for every object.
struct Layout {
  static constexpr std::size_t kMaskSlots = 64;

  std::uint64_t reference_mask = 0;  // bit n: the nth Word of a record or an element is a slot
  std::uint16_t fixed_size = 0;      // a whole record, or an array's header and length
  std::uint16_t element_size = 0;    // zero for a record
  Shape shape = Shape::record;
  Role role = Role::plain;
  bool is_leaf = false;  // it leads a tracer nowhere, and never will; register_type sets this
  bool is_wide = false;  // it has slots past the reach of the mask

  bool is_array() const { return element_size != 0; }
  bool is_array_with_slots() const { return shape >= Shape::reference_array; }
};

struct FieldDescription {
  std::string name;
  std::size_t offset = 0;
};

/// "left", for "tree::Node::left".
inline std::string_view unqualified(std::string_view field_name) {
  const std::size_t colons = field_name.rfind("::");
  return colons == std::string_view::npos ? field_name : field_name.substr(colons + 2);
}

/// A type as plain data, so that no user code runs while tracing.
struct TypeDescription {
  std::string name;
  std::vector<FieldDescription> references;  // of a record or an element, by rising offset
  Layout layout;
  std::uint16_t leading_slots = 0;  // that a record begins with
  TypeId base = TypeId::none;
  TypeId untraced_twin = TypeId::raw_words;  // of an array with slots: the same size, as data
  Finalizer finalizer{};
  bool can_be_cloned = true;

  /// For a type that was defined at run time: its class's entry in the heap's handle table.
  std::optional<std::size_t> class_handle{};

  static TypeDescription record(std::string name, std::size_t payload_size,
                                std::vector<FieldDescription> references);
  static TypeDescription array(std::string name, Shape shape, std::size_t elements_offset,
                               std::size_t element_size,
                               std::vector<FieldDescription> references = {});

  /// Null if there is no slot at this offset of a record or an element.
  const FieldDescription* field_at(std::size_t offset) const;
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

/// Frees the index for another type. Nothing may read a header of this type afterwards.
void release_type(TypeId type);

bool is_subtype(TypeId type, TypeId base);

/// Registers the types that TypeId names. Any number of calls has the effect of one.
void register_builtin_types();

/// Null if no such type was registered.
const TypeDescription* describe(TypeId type);

}  // namespace tessera::internals
