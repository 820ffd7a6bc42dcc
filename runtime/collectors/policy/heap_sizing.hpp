#pragma once

#include <tessera/runtime/collectors/policy/policy.hpp>

namespace tessera::policy {

/// Just after a trace of the whole heap. Sizes are in bytes.
struct HeapSituation {
  double live = 0;
  double occupied = 0;    // all that the program cannot use: also waste, reserves and newer objects
  double least_room = 0;  // what the options need, for a fixed young generation and a few regions
  double trace_seconds = 0;
};

class HeapSizing : public Policy {
 public:
  static constexpr std::string_view kNoun = "heap-sizing policy";
  static constexpr std::string_view kFlag = "heap-sizing";
  static constexpr auto kOption = &HeapOptions::heap_sizing;
  static std::deque<Kind<HeapSizing>> built_in();

  /// The next size of a heap that grows. It is held between the initial size and the bound, and an
  /// allocation that does not fit still makes the heap grow further.
  virtual double choose(const HeapSituation& situation) = 0;

  /// The size that this much live data deserves. While a concurrent trace has yet to say what is
  /// garbage, the heap may grow to a quarter more than that. Any mutator may ask, outside a pause.
  virtual double usual_size(double live) const = 0;
};

}  // namespace tessera::policy
