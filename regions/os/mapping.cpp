#include <cerrno>
#include <cstdint>
#include <memory>
#include <system_error>

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <tessera/regions/errors.hpp>
#include <tessera/regions/os/mapping.hpp>

namespace tessera::internals {
namespace {

constexpr int kWritable = PROT_READ | PROT_WRITE;
constexpr int kUnbacked = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

[[noreturn]] void throw_refusal(const char* action, std::size_t bytes) {
  const std::string reason = std::generic_category().message(errno);
  throw ConfigurationError{fmt::format("cannot {} {}: {}", action, format_size(bytes), reason)};
}

std::span<std::byte> whole_pages_in(std::span<std::byte> memory) {
  void* first = memory.data();
  std::size_t size = memory.size();
  if (std::align(page_size(), page_size(), first, size) == nullptr) return {};
  return {static_cast<std::byte*>(first), size - size % page_size()};
}

}  // namespace

std::size_t page_size() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

bool try_to_commit(std::span<std::byte> memory, Pages pages) {
  const std::size_t before = reinterpret_cast<std::uintptr_t>(memory.data()) % page_size();
  std::byte* const first = memory.data() - before;
  if (mprotect(first, before + memory.size(), kWritable) != 0) return false;
  madvise(first, before + memory.size(), pages == Pages::huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  return true;
}

void commit(std::span<std::byte> memory, Pages pages) {
  if (!try_to_commit(memory, pages)) throw_refusal("commit", memory.size());
}

bool could_commit(std::size_t bytes) {
  void* const trial = mmap(nullptr, bytes, kWritable, kUnbacked, -1, 0);
  return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

void touch_pages(std::span<std::byte> memory) {
  const std::size_t step = page_size();
  for (std::size_t at = 0; at < memory.size(); at += step) memory[at] = std::byte{0};
}

void populate(std::span<std::byte> pages) {
  constexpr int kPopulateWrite = 23;  // MADV_POPULATE_WRITE, which glibc has only from 2.35
  madvise(pages.data(), pages.size(), kPopulateWrite);
}

void discard_pages(std::span<std::byte> memory) {
  const std::span pages = whole_pages_in(memory);
  if (!pages.empty()) madvise(pages.data(), pages.size(), MADV_DONTNEED);
}

// Only a new mapping ends the commitment, which mprotect would leave in the kernel's account. If
// that mapping is refused, the pages are at least zero for their next user.
void decommit(std::span<std::byte> memory) {
  const std::span pages = whole_pages_in(memory);
  if (mmap(pages.data(), pages.size(), PROT_NONE, kUnbacked | MAP_FIXED, -1, 0) == MAP_FAILED)
    discard_pages(pages);
}

Mapping::Mapping(std::size_t bytes, Access access) {
  void* start =
      mmap(nullptr, bytes, access == Access::none ? PROT_NONE : kWritable, kUnbacked, -1, 0);
  if (start == MAP_FAILED) throw_refusal("map", bytes);
  bytes_ = {static_cast<std::byte*>(start), bytes};
}

Mapping::~Mapping() { munmap(bytes_.data(), bytes_.size()); }

}  // namespace tessera::internals
