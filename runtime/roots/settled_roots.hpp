#pragma once

// A Global, or a block of a host's stack, is *recent* from when it is written until a young pause
// finds that it refers to nothing young or humongous. Then it is *settled*, and pauses skip it as
// they skip the old generation. So the same three things are done for it as for an old slot:
//
//   - marking reads it beside the program, and gets the value that it loses before then;
//   - the rebuild reads it too, and remembers it for the batch that it refers to;
//   - a mixed pause recalls the roots of its batches, which makes them recent again.

#include <tessera/runtime/roots/global_table.hpp>
#include <tessera/runtime/roots/host_root_table.hpp>

namespace tessera::internals {

/// The settled roots of both tables as one. It has no state of its own.
class SettledRoots {
 public:
  SettledRoots(GlobalTable& globals, HostRootTable& host) : globals_{globals}, host_{host} {}

  /// In a pause. A scan is for marking or for the rebuild, and needs ending only if it is given up.
  void begin_scan() const {
    globals_.begin_scan();
    host_.begin_scan();
  }
  void end_scan() const {
    globals_.end_scan();
    host_.end_scan();
  }
  bool is_scanning() const { return globals_.is_scanning() || host_.is_scanning(); }

  /// Any threads may share a scan, through one of these. Each is false when nothing was left.
  bool take_some(std::vector<Ref>& found) const {
    return globals_.take_some(found) || host_.take_some(found);
  }
  bool remember_some(RegionView<const Rank> ranks) const {
    return globals_.remember_some(ranks) || host_.remember_some(ranks);
  }

  /// The rest is for pauses.
  void reset_batches(std::size_t count) const {
    globals_.reset_batches(count);
    host_.reset_batches(count);
  }
  void recall(std::size_t batch) const {
    globals_.recall(batch);
    host_.recall(batch);
  }
  std::size_t globals_into(std::size_t batch) const { return globals_.cells_into(batch); }
  std::size_t stack_slots_into(std::size_t batch) const { return host_.slots_into(batch); }

 private:
  GlobalTable& globals_;
  HostRootTable& host_;
};

}  // namespace tessera::internals
