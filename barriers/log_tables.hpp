#pragma once

#include <memory>

#include <tessera/barriers/log_bits.hpp>

namespace tessera::internals {

/// One heap's tables of log bits. Most heaps have only the first.
///
/// A pause may find over a million logged slots, too many to make unlogged again in microseconds.
/// With a second table it need not. It swaps in the *standby* table, in which every old slot is
/// unlogged, and workers then reset the other while no store tests it.
class LogTables {
 public:
  /// Before any thread attaches.
  void add_second(Range heap, const Backing& backing) {
    second_ = std::make_unique<Second>(heap, backing);
    active_ = LogBits::first_table();
    standby_.bias =
        reinterpret_cast<std::uintptr_t>(second_->mapping.bytes().data()) -
        reinterpret_cast<std::uintptr_t>(pointer_to(heap.begin)) / LogBits::kBytesPerEntry;
  }

  /// What a thread's stores follow to the active table.
  const std::uintptr_t* active_bias() const {
    return second_ ? &active_.bias : &LogBits::first_bias;
  }

  /// These three need a second table. The last is for a pause.
  LogBits::Table active() const { return active_; }
  LogBits::Table standby() const { return standby_; }
  void swap() { std::swap(active_, standby_); }

  /// In every table.
  void set_unlogged(Range range) const { fill(range, 0xff); }
  void clear(Range range) const { fill(range, 0); }

 private:
  struct Second {
    Second(Range heap, const Backing& backing)
        : mapping{heap.size() / LogBits::kBytesPerEntry, Mapping::Access::none},
          memory{mapping.bytes(), backing} {}

    Mapping mapping;
    Commitment memory;
  };

  void fill(Range range, std::uint8_t value) const {
    LogBits::Table{*active_bias()}.fill(range, value);
    if (second_) standby_.fill(range, value);
  }

  LogBits::Table active_;
  LogBits::Table standby_;
  std::unique_ptr<Second> second_;
};

}  // namespace tessera::internals
