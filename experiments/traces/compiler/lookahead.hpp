#pragma once

// The compiler's first pass reads a journal backwards, to learn each object's future. It holds an
// entry only for an object that has been made and will be named again, and such an object is alive.

#include <functional>

#include <tessera/experiments/traces/format/journal.hpp>

namespace tessera::traces {

/// For how long after an action the journal goes on naming an object.
enum class Future : std::uint8_t { none, brief, lasting };

/// What the first pass puts in place of a serial number. Names are reused, so they stay small.
struct Mention {
  std::uint32_t name = 0;
  Future future = Future::none;

  std::uint64_t packed() const {
    return std::uint64_t{name} << 2 | static_cast<std::uint8_t>(future);
  }
  static Mention unpack(std::uint64_t packed) {
    return {static_cast<std::uint32_t>(packed >> 2), static_cast<Future>(packed & 3)};
  }
};

struct Lookahead {
  std::vector<ObjectType> types;
  std::uint32_t names = 0;
  std::uint32_t jvm_slots = 0;
  std::uint16_t threads = 0;
  bool has_end = false;
};

/// The rewritten journal has Mentions. An object that the JVM will hold has a slot in the JVM's
/// table, counted from one. That is the last number of its `make` or `clone`, and of the one
/// `in_jvm` that is left for it, which says that the JVM lets go.
Lookahead look_ahead(const std::filesystem::path& journal, const std::filesystem::path& rewritten,
                     const std::function<void(double)>& on_progress);

}  // namespace tessera::traces
