#pragma once

#include <cstddef>
#include <functional>
#include <span>

namespace tessera {

inline constexpr std::size_t kHugePage = std::size_t{2} << 20;

/// Gives back the pages that lie wholly in this memory. They read as zero again.
void discard_pages(std::span<std::byte> memory);

/// Owns a stretch of virtual memory. Pages are zero, and cost nothing until they are touched.
class Mapping {
 public:
  enum class Access { none, read_write };

  /// Throws ConfigurationError if the kernel refuses.
  Mapping(std::size_t bytes, Access access);
  ~Mapping();
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;

  std::span<std::byte> bytes() const { return bytes_; }

  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(bytes_.data());
  }

 private:
  std::span<std::byte> bytes_;
};

struct Backing {
  bool pretouch = false;
  std::function<void(std::span<std::byte>)> prepare{};  // before any page is touched
};

/// Opens part of a Mapping for use, on huge pages where the kernel has them, and gives its pages
/// back at the end.
class Commitment {
 public:
  Commitment(std::span<std::byte> pages, const Backing& backing);
  ~Commitment();
  Commitment(const Commitment&) = delete;
  Commitment& operator=(const Commitment&) = delete;

 private:
  std::span<std::byte> pages_;
};

}  // namespace tessera
