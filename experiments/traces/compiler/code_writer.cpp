#include <utility>

#include <tessera/experiments/traces/compiler/code_writer.hpp>

namespace tessera::traces {
namespace {

constexpr std::uint64_t kRoundsPerEpoch = 32;
constexpr std::uint32_t kMostEpochsAhead = 4;

// A thread unpacks a frame within a step, so it must be small. This takes about 0.1 ms.
constexpr std::size_t kFrameSize = std::size_t{128} << 10;

}  // namespace

CodeWriter::CodeWriter(TraceWriter& file, Contents& contents)
    : file_{file},
      contents_{contents},
      threads_(contents.threads.size(), {.awaited = Progress(contents.threads.size())}) {}

// The steps of a round share a place, so under a rate none waits for a step that is due later.
void CodeWriter::begin_step(Thread thread) {
  threads_[thread].is_in_step = true;
  put_numbers(threads_[thread].code, contents_.steps);
  if (epoch_ends_.size() > kMostEpochsAhead) await_epoch_end(thread, epoch_ - kMostEpochsAhead - 1);
}

void CodeWriter::await(Thread thread, Thread other, std::uint32_t progress) {
  if (other == thread || threads_[thread].awaited[other] >= progress) return;
  threads_[thread].awaited[other] = progress;
  if (threads_[other].published < progress) {
    emit(other, Instruction::publish);
    ++threads_[other].published;
  }
  emit(thread, Instruction::await, other, progress);
  ++contents_.statistics.waits;
}

// An epoch that is no longer on record ended before the one that each step waits for.
void CodeWriter::await_epoch_end(Thread thread, std::uint32_t epoch) {
  if (epoch_ - epoch > epoch_ends_.size()) return;
  for (Thread other = 0; other < thread_count_; ++other) {
    const ThreadCode& now = threads_[other];
    await(thread, other,
          epoch == epoch_ ? now.published + (now.is_in_step ? 1 : 0)
                          : epoch_ends_[epoch_ - epoch - 1][other]);
  }
}

void CodeWriter::before_read(Thread thread, Uses& uses) {
  await(thread, uses.writer, uses.written_at);
  const bool supersedes_reader =
      uses.reader == thread ||
      (uses.reader != Uses::kSeveral && threads_[thread].awaited[uses.reader] >= uses.read_at);
  uses.reader = supersedes_reader ? thread : Uses::kSeveral;
  uses.read_at = supersedes_reader ? threads_[thread].published + 1 : epoch_;
}

void CodeWriter::before_write(Thread thread, Uses& uses) {
  await(thread, uses.writer, uses.written_at);
  if (uses.reader == Uses::kSeveral) {
    await_epoch_end(thread, uses.read_at);
  } else {
    await(thread, uses.reader, uses.read_at);
  }
  uses = {.written_at = threads_[thread].published + 1, .writer = thread};
}

void CodeWriter::end_round() {
  for (Thread thread = 0; thread < thread_count_; ++thread) {
    ThreadCode& own = threads_[thread];
    if (!own.is_in_step) continue;
    emit(thread, Instruction::end_step);
    own.is_in_step = false;
    if (++own.published >> 31 != 0 || ++contents_.steps >> 31 != 0)
      throw std::length_error{
          "the recording is too long: a thread has 2^31 steps and waits at most"};
    if (own.code.size() >= kFrameSize) write_frame(thread);
  }
  if (++rounds_ % kRoundsPerEpoch != 0) return;
  ++epoch_;
  epoch_ends_.emplace_front();
  for (const ThreadCode& own : threads_) epoch_ends_.front().push_back(own.published);
  if (epoch_ends_.size() > kMostEpochsAhead + 1) epoch_ends_.pop_back();
}

// Another thread packs the frame. Until that ends, it alone uses the file and the lists of frames.
void CodeWriter::write_frame(Thread thread) {
  if (writing_.valid()) writing_.get();
  const auto write = [this, thread](const std::string& code) {
    contents_.threads[thread].push_back(file_.add_frame(code));
  };
  writing_ = std::async(std::launch::async, write, std::exchange(threads_[thread].code, {}));
}

void CodeWriter::finish() {
  for (Thread thread = 0; thread < thread_count_; ++thread) {
    if (!threads_[thread].code.empty()) write_frame(thread);
  }
  if (writing_.valid()) writing_.get();
}

}  // namespace tessera::traces
