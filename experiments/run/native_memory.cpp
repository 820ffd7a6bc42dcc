#include <algorithm>
#include <cstdint>

#include <tessera/experiments/run/native_memory.hpp>

#if TESSERA_JEMALLOC
#include <jemalloc/jemalloc.h>

// Without its background thread, whichever thread calls free gives pages back to the kernel, even
// in a pause. Log buffers pass from thread to thread, so with several arenas each would grow to the
// peak, and jemalloc crashes if it cannot map a new thread's arena. One arena is enough: buffers
// come from large slabs, under locks that are split 16 ways.
const char* malloc_conf =
    "background_thread:true,max_background_threads:1,narenas:1,"
    "slab_sizes:2048-4096:32,bin_shards:2048-4096:16";
#endif

namespace tessera::experiments {

std::optional<std::size_t> native_bytes() {
#if TESSERA_JEMALLOC
  std::uint64_t epoch = 1;  // writing it refreshes the statistics
  mallctl("epoch", nullptr, nullptr, &epoch, sizeof epoch);
  const auto read = [](const char* name) {
    std::size_t bytes = 0;
    std::size_t length = sizeof bytes;
    mallctl(name, &bytes, &length, nullptr, 0);
    return bytes;
  };
  // jemalloc counts what its threads' caches hold as allocated, though it has been freed.
  const std::size_t allocated = read("stats.allocated");
  return allocated - std::min(allocated, read("stats.arenas.4096.tcache_bytes"));  // all arenas
#else
  return std::nullopt;
#endif
}

}  // namespace tessera::experiments
