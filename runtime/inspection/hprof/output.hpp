#pragma once

#include <cstring>
#include <string>

#include <endian.h>

#include <tessera/regions/object/address.hpp>
#include <tessera/runtime/inspection/hprof/format.hpp>

namespace tessera::internals::hprof {

/// The bytes of an identifier.
inline constexpr std::size_t kId = sizeof(Word);

/// Writes records to a file through a buffer of fixed size, and gathers items into segments. Any
/// member may throw std::system_error.
class Output {
 public:
  /// The most that an item can have, since a segment has its length in four bytes.
  static constexpr std::size_t kLargestItem = 0xffff'ff00;

  explicit Output(int file);

  /// Exactly `size` bytes must follow each of these two.
  void begin(Record record, std::size_t size);
  void begin(Item item, std::size_t size);

  void put(std::uint64_t value, std::size_t size) {
    if (used_ + sizeof value > buffer_.size()) [[unlikely]]
      flush();
    store(used_, value << (64 - 8 * size), sizeof value);
    used_ += size;
  }
  void put_id(std::uint64_t id) { put(id, kId); }
  void put(Type type) { put(static_cast<std::uint8_t>(type), 1); }
  void put(std::string_view bytes);

  void finish();

 private:
  void store(std::size_t at, std::uint64_t high_bytes, std::size_t size) {
    const std::uint64_t in_order = htobe64(high_bytes);
    std::memcpy(&buffer_[at], &in_order, size);
  }

  void end_segment();
  void flush();

  int file_;
  std::string buffer_ = std::string(256_KiB, '\0');
  std::size_t used_ = 0;
  std::size_t segment_body_ = 0;  // where that of the open segment begins, or zero
};

}  // namespace tessera::internals::hprof
