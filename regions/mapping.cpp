#include <cerrno>
#include <memory>
#include <system_error>

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <tessera/regions/errors.hpp>
#include <tessera/regions/mapping.hpp>

namespace tessera {
namespace {

[[noreturn]] void throw_refusal(const char* action, std::size_t bytes) {
  const std::string reason = std::generic_category().message(errno);
  throw ConfigurationError{fmt::format("cannot {} {}: {}", action, format_size(bytes), reason)};
}

}  // namespace

Mapping::Mapping(std::size_t bytes, Access access) {
  const int protection = access == Access::none ? PROT_NONE : PROT_READ | PROT_WRITE;
  void* start =
      mmap(nullptr, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw_refusal("map", bytes);
  bytes_ = {static_cast<std::byte*>(start), bytes};
}

Mapping::~Mapping() { munmap(bytes_.data(), bytes_.size()); }

void discard_pages(std::span<std::byte> memory) {
  const auto page_size = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  void* first = memory.data();
  std::size_t size = memory.size();
  if (std::align(page_size, page_size, first, size) != nullptr)
    madvise(first, size - size % page_size, MADV_DONTNEED);
}

Commitment::Commitment(std::span<std::byte> pages, const Backing& backing) : pages_{pages} {
  if (mprotect(pages.data(), pages.size(), PROT_READ | PROT_WRITE) != 0) {
    throw_refusal("commit", pages.size());
  }
  madvise(pages.data(), pages.size(), MADV_HUGEPAGE);
  if (backing.prepare) backing.prepare(pages);
  if (!backing.pretouch) return;
  const auto page_size = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  for (std::size_t at = 0; at < pages.size(); at += page_size) pages[at] = std::byte{0};
}

Commitment::~Commitment() {
  madvise(pages_.data(), pages_.size(), MADV_DONTNEED);
  mprotect(pages_.data(), pages_.size(), PROT_NONE);
}

}  // namespace tessera
