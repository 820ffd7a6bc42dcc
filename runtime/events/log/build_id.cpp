#include <algorithm>
#include <cstring>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <link.h>

#include <tessera/runtime/events/log/build_id.hpp>

namespace tessera::internals {
namespace {

using Segment = ElfW(Phdr);

std::string id_among_notes(std::span<const unsigned char> notes, std::size_t alignment) {
  const auto padded = [&](std::size_t size) {
    return (size + alignment - 1) / alignment * alignment;
  };
  for (ElfW(Nhdr) note{}; notes.size() >= sizeof note;) {
    std::memcpy(&note, notes.data(), sizeof note);
    const std::size_t start = padded(sizeof note + note.n_namesz);
    if (start + note.n_descsz > notes.size()) break;
    if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU)
      return fmt::format("{:02x}", fmt::join(notes.subspan(start, note.n_descsz), ""));
    notes = notes.subspan(std::min(padded(start + note.n_descsz), notes.size()));
  }
  return {};
}

struct Search {
  void visit(const dl_phdr_info& file) {
    const std::span segments{file.dlpi_phdr, file.dlpi_phnum};
    const auto holds_tessera = [&](const Segment& segment) {
      const auto code = reinterpret_cast<std::uintptr_t>(&id_among_notes);
      return code - (file.dlpi_addr + segment.p_vaddr) < segment.p_memsz;
    };
    const bool is_executable = files_seen++ == 0;
    if (!is_executable && std::ranges::none_of(segments, holds_tessera)) return;
    for (const Segment& segment : segments) {
      if (segment.p_type != PT_NOTE) continue;
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers
      const auto* notes = reinterpret_cast<const unsigned char*>(file.dlpi_addr + segment.p_vaddr);
      ids += id_among_notes({notes, segment.p_memsz}, std::max<std::size_t>(segment.p_align, 4));
    }
  }

  std::size_t files_seen = 0;
  std::string ids;
};

}  // namespace

std::string build_id() {
  Search search;
  dl_iterate_phdr(
      [](dl_phdr_info* file, std::size_t, void* self) {
        static_cast<Search*>(self)->visit(*file);
        return 0;
      },
      &search);
  return search.ids;
}

}  // namespace tessera::internals
