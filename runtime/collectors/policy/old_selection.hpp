#pragma once

#include <tessera/runtime/collectors/policy/policy.hpp>

namespace tessera::policy {

struct OldRegion {
  std::size_t index = 0;
  std::size_t live_bytes = 0;
  std::size_t repeats = 0;  // references into it beyond the first to each object
  std::uint64_t birth = 0;  // rises with the time at which it became old
};

struct OldSituation {
  double region_size = 0;
  double cycle_seconds = 0;     // what it cost to find the garbage
  double freed_bytes = 0;       // in regions with nothing alive
  double seconds_per_byte = 0;  // of evacuation
  double heap_bytes = 0;
  double remembered_per_byte = 0;  // the sets' native memory, for each byte to be moved
  double rebuild_seconds = 0;      // the cost of choosing any region at all
};

class OldSelection : public Policy {
 public:
  static constexpr std::string_view kNoun = "old-selection policy";
  static constexpr std::string_view kFlag = "old-selection";
  static constexpr auto kOption = &HeapOptions::old_selection;
  static std::deque<Kind<OldSelection>> built_in();

  /// After marking: which of the candidates, which come emptiest first, the mixed pauses are to
  /// compact, and in what order.
  virtual std::vector<OldRegion> choose(std::vector<OldRegion> candidates,
                                        const OldSituation& situation) = 0;
};

}  // namespace tessera::policy
