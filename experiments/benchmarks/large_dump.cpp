// usage: large_dump OBJECTS FILE
//
// Dumps a cache of about that many objects, for timing `tessera heap` on. Its entries are in a hash
// map and in a doubly linked list of another order, so no object's dominator is plain to see.

#include <fmt/format.h>
#include <sys/resource.h>

#include <tessera/experiments/io/files.hpp>
#include <tessera/regions/internal_names.hpp>
#include <tessera/runtime/containers.hpp>
#include <tessera/runtime/options/quantities.hpp>

namespace tessera::experiments {
namespace {

struct CacheEntry {
  Field<CacheEntry> newer, older;
  Field<String> key;
  using Traced = Fields<&CacheEntry::newer, &CacheEntry::older, &CacheEntry::key>;
};

std::size_t peak_rss() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<std::size_t>(usage.ru_maxrss) * 1_KiB;
}

void dump_cache(std::size_t objects, const std::string& file) {
  // With all of the heap touched first, the peak of the RSS shows what the dump takes.
  Heap heap{{.size = std::max(objects * 128, 16_MiB), .pretouch = true}};
  Mutator m{heap};
  const Local map{m, m.make<HashMap<Field<String>, Field<CacheEntry>>>()};
  for (std::size_t i = 0; i < objects / 2; ++i) {
    const Local key{m, concat(m, "key ", i)};
    map.try_emplace(m, key, m.make<CacheEntry>(nullptr, nullptr, key));
  }
  const Local newest{m, m.make<CacheEntry>()};
  for (std::size_t i = 0; i < map.size(); ++i, m.poll()) {
    const Ptr entry =
        (map.begin() + static_cast<std::ptrdiff_t>(i * 1'000'003 % map.size()))->second;
    entry->older = newest->older;
    if (entry->older) entry->older->newer = entry;
    newest->older = entry;
  }
  m.collect();
  const std::size_t before = peak_rss();
  const auto start = Clock::now();
  dump_heap(m, file);
  fmt::print("{} in use; the dump has {}, and took {:.2f} s and {} more memory\n",
             format_size(heap.memory().used), format_size(std::filesystem::file_size(file)),
             in_seconds(Clock::now() - start), format_size(peak_rss() - before));
}

}  // namespace
}  // namespace tessera::experiments

// NOLINTNEXTLINE(bugprone-exception-escape): an error should end a benchmark
int main(int argc, char** argv) {
  if (argc != 3) return std::fputs("usage: large_dump OBJECTS FILE\n", stderr), 2;
  tessera::experiments::dump_cache(tessera::parse_count(argv[1], 2, 100'000'000), argv[2]);
}
