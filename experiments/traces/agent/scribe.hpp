#pragma once

#include <tessera/experiments/traces/agent/class_table.hpp>
#include <tessera/experiments/traces/format/journal.hpp>

namespace tessera::traces {

/// Gives objects their serial numbers, and writes the journal. An object that the JVM made with no
/// hook enters the journal when it is first met, with its fields and all that is new behind them.
class Scribe {
 public:
  Scribe(ClassTable& classes, const std::filesystem::path& journal);

  /// The thread to which the next actions belong.
  void speak_for(std::uint16_t thread) { thread_ = thread; }

  void write(Action::Kind kind, std::uint64_t object, std::uint64_t other = 0,
             std::array<std::uint64_t, 3> numbers = {});
  void flush();

  /// For an object that has no serial number, and whose slots are null or those of `original`.
  Tag introduce(jobject object, std::uint32_t class_index, std::uint64_t original = 0);

  /// For any object, or null.
  Tag identify(jobject object);

  /// Writes a store for each slot that is not null.
  void read_slots(jobject object);

  /// The JVM clears them with no hook.
  void find_cleared_soft_references();

  /// The serial number of the array that stands for the static fields of a prepared class.
  std::uint64_t statics_of(jclass handle);

  std::uint32_t type_number(JavaClass& type);

  /// The JVM's sizes of all the objects in the journal.
  std::uint64_t seen_bytes() const { return seen_bytes_; }

 private:
  void write_block();
  std::uint64_t next_serial();
  Tag identify_alone(jobject object);
  void read_slots_alone(jobject object);
  void store_found(std::uint64_t holder, std::uint64_t slot, jobject value);
  void read_unread();

  ClassTable& classes_;
  JournalWriter journal_;
  JournalBlock block_;
  std::uint16_t thread_ = 0;
  std::uint64_t serials_ = 0;
  std::uint32_t types_ = 0;
  std::uint64_t seen_bytes_ = 0;
  std::vector<jweak> soft_;
  std::vector<jobject> unread_;  // global references
};

}  // namespace tessera::traces
