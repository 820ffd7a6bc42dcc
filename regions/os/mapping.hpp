#pragma once

// Virtual memory goes through three states. Mapped addresses cost nothing. Committed ones may be
// written, and count against `ulimit -d` and against a kernel that does not overcommit. Touched
// ones have pages behind them.

#include <cstddef>
#include <functional>
#include <span>

#include <tessera/regions/non_copyable.hpp>

namespace tessera::internals {

std::size_t page_size();

enum class Pages : bool { small, huge };

/// Commits the pages that this memory overlaps. False if the kernel refuses.
bool try_to_commit(std::span<std::byte> memory, Pages pages);

/// The same, but a refusal throws ConfigurationError.
void commit(std::span<std::byte> memory, Pages pages);

/// Whether the kernel would commit this much more now.
bool could_commit(std::size_t bytes);

void touch_pages(std::span<std::byte> memory);

/// Has the kernel fault these pages in. It writes nothing, so other threads may be using the memory
/// or giving it back. Before Linux 5.14 it does nothing.
void populate(std::span<std::byte> pages);

/// Gives back the pages that lie wholly in this memory. They read as zero again.
void discard_pages(std::span<std::byte> memory);

/// Gives back their commitment too, and leaves them only mapped.
void decommit(std::span<std::byte> memory);

/// Owns a stretch of virtual memory. Pages are zero, and cost nothing until they are touched.
class Mapping : detail::NonCopyable {
 public:
  enum class Access { none, read_write };

  /// Throws ConfigurationError if the kernel refuses.
  Mapping(std::size_t bytes, Access access);
  ~Mapping();

  std::span<std::byte> bytes() const { return bytes_; }

  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(bytes_.data());
  }

 private:
  std::span<std::byte> bytes_;
};

/// How a side table is committed, and how that ends. The default suits one that no heap owns.
struct Backing {
  using Step = std::function<void(std::span<std::byte>)>;

  Step open = [](std::span<std::byte> table) { commit(table, Pages::small); };
  Step close = decommit;
};

/// Keeps part of a Mapping open for use.
class Commitment : detail::NonCopyable {
 public:
  Commitment(std::span<std::byte> pages, const Backing& backing)
      : pages_{pages}, close_{backing.close} {
    backing.open(pages);
  }
  ~Commitment() { close_(pages_); }

 private:
  std::span<std::byte> pages_;
  Backing::Step close_;
};

}  // namespace tessera::internals
