#pragma once

#include <tessera/barriers/thread_log.hpp>

namespace tessera::internals {

/// The default barrier. The first store to an old slot after a pause logs the slot, and clears its
/// log bit so that later stores stay on the fast path. The same step feeds the SATB queue, since
/// the first value that a slot loses is the only one that belongs to the snapshot.
class FieldLogging final : public WriteBarrier {
 public:
  void before_store(ThreadLog& log, Ref& slot, Ref value) override;

  /// Logs one unlogged slot of an old object, which need not be the one that is being written.
  static void log_slot(ThreadLog& log, Ref& slot);
};

}  // namespace tessera::internals
