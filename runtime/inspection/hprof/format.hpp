#pragma once

// The numbers of HotSpot's HPROF format, and what Tessera adds within it. docs/leaks.md has more.
// All integers are big-endian. A record is its tag, four unused bytes, its length and its body.

#include <cstdint>
#include <string_view>

namespace tessera::internals::hprof {

/// It ends with a zero byte.
inline constexpr std::string_view kMagic = "JAVA PROFILE 1.0.2";

enum class Record : std::uint8_t {
  string = 0x01,
  load_class = 0x02,
  trace = 0x05,
  start_thread = 0x0a,
  heap_dump = 0x0c,
  segment = 0x1c,
  end = 0x2c,
};

/// What a segment is made of. These have a tag and no length.
enum class Item : std::uint8_t {
  root_global = 0x01,
  root_native_local = 0x02,
  root_frame = 0x03,
  root_native_stack = 0x04,
  root_class = 0x05,
  root_thread_block = 0x06,
  root_monitor = 0x07,
  root_thread = 0x08,
  class_dump = 0x20,
  instance = 0x21,
  object_array = 0x22,
  primitive_array = 0x23,
  root_unknown = 0xff,
};

enum class Type : std::uint8_t {
  object = 2,
  boolean = 4,
  character,
  real32,
  real64,
  int8,
  int16,
  int32,
  int64
};

/// Of any type but `object`.
constexpr std::size_t size_of(Type type) {
  return std::size_t{1} << static_cast<unsigned>(type) % 4;
}

/// A class of this name marks a dump as ours. Its static `version` is that of what follows.
inline constexpr std::string_view kMarkerClass = "tessera-heap-dump";
inline constexpr std::uint32_t kVersion = 1;

/// Static fields of each class, with the sizes that its objects have in our heap: the bytes of a
/// record or of an empty array, and those of an element.
inline constexpr std::string_view kFixedSize = "$size";
inline constexpr std::string_view kElementSize = "$element_size";

/// An array of records is dumped as its slots. Its class has a static for each slot of an element,
/// whose name begins like this.
inline constexpr std::string_view kSlotPrefix = "$slot ";

}  // namespace tessera::internals::hprof
