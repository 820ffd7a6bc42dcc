#pragma once

#include <deque>
#include <future>

#include <tessera/experiments/traces/format/bytes.hpp>
#include <tessera/experiments/traces/format/instruction.hpp>
#include <tessera/experiments/traces/format/trace_file.hpp>

namespace tessera::traces {

using Thread = std::uint16_t;

/// Who last used a slot or a register. Each time is the progress that the thread will have reached
/// once it has published that use.
struct Uses {
  static constexpr Thread kSeveral = kMostThreads;

  std::uint32_t written_at = 0;
  std::uint32_t read_at = 0;  // an epoch, if there are several readers
  Thread writer = 0;
  Thread reader = 0;
};

/// Writes each thread's code, with the waits that keep conflicting uses in the journal's order. A
/// thread only ever waits for something earlier in that order, so a replay cannot deadlock.
///
/// The journal is cut into rounds, and each thread that acts in a round has a step for it. Some
/// rounds make an epoch. No thread may get more than a few epochs ahead of another, or the phases
/// of a program that share no objects would be replayed all at once.
class CodeWriter {
 public:
  CodeWriter(TraceWriter& file, Contents& contents);

  template <class... Operands>
  void emit(Thread thread, Instruction instruction, Operands... operands) {
    if (!threads_[thread].is_in_step) begin_step(thread);
    put_numbers(threads_[thread].code, instruction, operands...);
  }

  /// The instruction must follow before any other thread's.
  void before_read(Thread thread, Uses& uses);
  void before_write(Thread thread, Uses& uses);

  void end_round();
  void finish();

 private:
  using Progress = std::vector<std::uint32_t>;  // by thread

  struct ThreadCode {
    std::string code;
    bool is_in_step = false;
    std::uint32_t published = 0;
    Progress awaited;
  };

  void begin_step(Thread thread);
  void await(Thread thread, Thread other, std::uint32_t progress);
  void await_epoch_end(Thread thread, std::uint32_t epoch);
  void write_frame(Thread thread);

  TraceWriter& file_;
  Contents& contents_;
  std::vector<ThreadCode> threads_;
  Thread thread_count_ = static_cast<Thread>(threads_.size());
  std::uint64_t rounds_ = 0;
  std::uint32_t epoch_ = 0;
  std::deque<Progress> epoch_ends_;  // the last few, with the newest first
  std::future<void> writing_;
};

}  // namespace tessera::traces
