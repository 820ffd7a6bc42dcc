#pragma once

// Journals and traces are both streams of LEB128 numbers, in zstd frames.

#include <array>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace tessera::traces {

/// The bytes are not what a writer of ours would have made.
class Malformed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Numbers>
void put_numbers(std::string& bytes, Numbers... numbers) {
  constexpr std::size_t kLongest = 10;
  std::array<char, kLongest * sizeof...(numbers)> buffer;
  char* end = buffer.data();
  const auto put = [&](std::uint64_t number) {
    for (; number >= 0x80; number >>= 7) *end++ = static_cast<char>(number | 0x80);
    *end++ = static_cast<char>(number);
  };
  (put(static_cast<std::uint64_t>(numbers)), ...);
  bytes.append(buffer.data(), static_cast<std::size_t>(end - buffer.data()));
}

class NumberReader {
 public:
  explicit NumberReader(std::string_view bytes = {})
      : next_{bytes.data()}, end_{bytes.data() + bytes.size()} {}

  bool is_at_end() const { return next_ == end_; }

  [[gnu::always_inline]] std::uint64_t next() {
    std::uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && next_ != end_; shift += 7) {
      const auto byte = static_cast<std::uint8_t>(*next_++);
      number |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) [[likely]]
        return number;
    }
    refuse();
  }

 private:
  [[noreturn]] static void refuse();

  const char* next_;
  const char* end_;
};

/// The most that a frame may hold.
inline constexpr std::size_t kLargestFrame = std::size_t{1} << 28;

/// One frame, with its size and a checksum.
std::string compress(std::string_view bytes, int level);

/// Throws Malformed.
std::string decompress(std::string_view frame, std::size_t most_bytes = kLargestFrame);

}  // namespace tessera::traces
