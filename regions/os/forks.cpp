#include <mutex>

#include <pthread.h>

#include <tessera/regions/errors.hpp>
#include <tessera/regions/os/forks.hpp>

namespace tessera::internals {

void detail::fail_in_forked_child() {
  fail(
      "a heap was used in a forked child, which has none of its threads; fork before the first "
      "heap is made, or exec");
}

void watch_for_forks(void (*in_child)()) {
  static std::once_flag once;
  std::call_once(once, [&] {
    pthread_atfork(nullptr, nullptr, [] { detail::has_forked.store(true); });
    pthread_atfork(nullptr, nullptr, in_child);
  });
}

}  // namespace tessera::internals
