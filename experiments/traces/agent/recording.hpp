#pragma once

#include <tessera/experiments/traces/agent/checkpoints.hpp>

namespace tessera::traces {

/// What each native method of TesseraHooks means for the journal. One thread at a time calls these.
class Recording {
 public:
  Recording(Rewriter& rewriter, jclass hooks, const std::filesystem::path& journal)
      : classes_{rewriter, hooks}, scribe_{classes_, journal} {}

  /// The next calls are on behalf of this thread.
  void enter_thread();
  void end_thread();

  void checkpoint() { checkpoints_.take(); }
  void end();

  void made(jobject object);
  void met(jobject object) { scribe_.identify(object); }
  void changed(jobject object) { scribe_.read_slots(object); }
  void cloned(jobject original, jobject copy);
  void storing_field(jobject holder, jobject value, jint field);
  void storing_static(jobject value, jclass holder, jint field);
  void storing_element(jobject array, jint index, jobject value);
  void copied_elements(jobject from, jint from_index, jobject to, jint to_index, jint count);
  void stored_element(jobject array, jint index);
  void stored_field(jobject holder, jlong offset);
  void getting_target(jobject reference);
  void clearing(jobject reference);
  void collecting() { checkpoints_.take_on_request(); }

 private:
  void store(std::uint64_t holder, std::uint32_t slot, jobject value);

  ClassTable classes_;
  Scribe scribe_;
  Checkpoints checkpoints_{classes_, scribe_};

  /// How many of the program's threads have each number. They share only when all are taken.
  std::array<unsigned, kMostThreads> thread_numbers_{};
};

}  // namespace tessera::traces
