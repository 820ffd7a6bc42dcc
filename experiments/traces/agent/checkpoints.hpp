#pragma once

#include <tessera/experiments/traces/agent/scribe.hpp>

namespace tessera::traces {

/// A checkpoint puts the JVM's roots in the journal, and the counts that the replay is compared
/// with. The first one also brings in the heap as the JVM's start has left it.
class Checkpoints {
 public:
  Checkpoints(ClassTable& classes, Scribe& scribe);

  /// They are spaced by the live data, so that their cost for each byte allocated is constant.
  bool is_due() const { return scribe_.seen_bytes() - seen_at_last_ >= spacing_; }

  void take();

  /// The program has asked for a collection. This takes one, unless it asked only a moment ago.
  void take_on_request();

 private:
  struct HiddenArray {
    jweak handle;
    std::uint64_t serial;
  };

  bool list(const HiddenArray& array, std::vector<std::uint64_t>& serials);
  void meet_classes();
  std::uint64_t jvm_allocated_bytes();

  ClassTable& classes_;
  Scribe& scribe_;
  jobject threads_bean_ = nullptr;
  jmethodID allocated_bytes_ = nullptr;
  std::vector<HiddenArray> hidden_arrays_;
  unsigned count_ = 0;
  std::uint64_t spacing_ = 0;
  std::uint64_t seen_at_last_ = 0;
  std::uint64_t next_request_ = 0;
  std::uint64_t seen_at_first_ = 0;
  std::uint64_t allocated_at_first_ = 0;
};

}  // namespace tessera::traces
