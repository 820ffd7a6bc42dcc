#pragma once

#include <vector>

#include <tessera/experiments/traces/format/object_type.hpp>
#include <tessera/runtime/events/log/json.hpp>

namespace tessera::traces {

/// The replay's heap at one moment, beside the JVM's.
struct Checkpoint {
  std::uint64_t allocated_bytes = 0;
  std::uint64_t live_objects = 0;
  std::uint64_t live_bytes = 0;
  std::uint64_t jvm_live_objects = 0;
  std::uint64_t jvm_live_bytes = 0;
  std::uint64_t differing_objects = 0;  // summed over the classes
  std::uint64_t roots = 0;
  std::string most_differing_class;
  bool is_requested = false;  // by System.gc()
};

/// What a recording holds, and how near it is to the program. Sizes are those of our heap, with
/// references of 32 bits, unless they are the JVM's.
struct Statistics {
  std::uint64_t allocations = 0;
  std::uint64_t stores = 0;  // a bulk copy counts as one
  std::uint64_t loads = 0;
  std::uint64_t waits = 0;
  std::uint64_t allocated_bytes = 0;
  std::uint64_t peak_live_bytes = 0;
  std::uint64_t largest_object_bytes = 0;
  std::uint64_t jvm_allocated_bytes = 0;
  std::uint64_t jvm_seen_bytes = 0;
  std::vector<Checkpoint> checkpoints;

  double allocated_share() const;

  /// Each of these two is that of the worst checkpoint.
  double live_error() const;
  double root_share() const;
  Checkpoint least_faithful() const;
};

/// Where a frame of code lies in the file.
struct FramePlace {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// The table of contents of a trace.
struct Contents {
  std::vector<std::string> command;
  std::vector<ObjectType> types;
  std::vector<std::vector<FramePlace>> threads;
  std::uint32_t registers = 0;
  std::uint32_t steps = 0;
  std::uint64_t checksum = 0;
  Statistics statistics;
};

Json statistics_json(const Statistics& statistics);
std::string to_text(const Contents& contents);

/// Throws Malformed.
Contents parse_contents(const std::string& text);

}  // namespace tessera::traces
