#include <utility>

#include <fmt/format.h>

#include <tessera/regions/errors.hpp>
#include <tessera/regions/memory/quarantine.hpp>
#include <tessera/regions/object/object.hpp>

namespace tessera::internals {

Quarantine::~Quarantine() {
  for (RegionIndex region = 0; region < geometry_.count(); ++region) discharge(region);
}

void Quarantine::admit(Range objects) {
  constexpr std::size_t kRest = 4;
  if (objects.empty()) return;
  const Range bytes{objects.begin - kHeaderSize, objects.end - kHeaderSize};
  for (RegionIndex i = geometry_.index_of(bytes.begin); i <= geometry_.index_of(bytes.end - 1);
       ++i) {
    entries_[i].bytes = overlap(bytes, geometry_.bounds(i));
    entries_[i].rests_until.store(takings_.load(std::memory_order_relaxed) + kRest,
                                  std::memory_order_relaxed);
  }
}

// Bytes are all alike if they equal themselves at a distance of one, which memcmp finds quickly.
void Quarantine::discharge(RegionIndex region) {
  constexpr auto kScribble = static_cast<std::byte>(kScribbled & 0xff);
  const std::span bytes = bytes_of(std::exchange(entries_[region].bytes, {}));
  if (bytes.empty() ||
      (bytes[0] == kScribble && std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0))
    return;
  const auto written =
      std::ranges::find_if(bytes, [](std::byte byte) { return byte != kScribble; });
  fail(fmt::format(
      "the memory at {} was written after its object had moved or died: a pointer or a C++ "
      "reference into the heap was kept across a call that may collect",
      fmt::ptr(&*written)));
}

}  // namespace tessera::internals
