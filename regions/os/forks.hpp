#pragma once

// A forked child has only the thread that forked. The others may have held any of a heap's locks,
// and a pause would wait for them for ever. So there every way to such a lock or wait ends with an
// error, and destructors let go of nothing.

#include <atomic>

namespace tessera::internals {

namespace detail {
inline std::atomic<bool> has_forked = false;
[[noreturn]] void fail_in_forked_child();
}  // namespace detail

/// From now on, a child of this process knows that it is one. `in_child` then runs in it.
void watch_for_forks(void (*in_child)());

inline bool is_forked_child() { return detail::has_forked.load(std::memory_order_relaxed); }

inline void refuse_forked_child() {
  if (is_forked_child()) [[unlikely]]
    detail::fail_in_forked_child();
}

}  // namespace tessera::internals
