#pragma once

#include <tessera/runtime/collectors/toolkit/toolkit.hpp>

namespace tessera::internals {

/// Reference processing inside a pause. Deciding comes first, and delivering only when the regions
/// are in order again.
class ReferenceProcessing {
 public:
  /// Processes all that a trace discovered, in parallel. `keep(worker, slot)` hears of each weak
  /// slot that stays.
  template <class Tracer, class Keep>
  Duration process(const Team& team, Discovery& discovery, const Tracer& tracer, Keep keep) {
    by_worker_.resize(team.size());
    const std::size_t buffers = discovery.unprocessed() / LogBuffer::kCapacity;
    const Duration elapsed =
        team.for_each("settle_references", buffers, [&](unsigned worker, std::size_t) {
          discovery.process_some(
              tracer, [&](Address slot) { keep(worker, slot); },
              [&](Address reference, Reach target) {
                by_worker_[worker].emplace_back(reference, target);
              });
        });
    team.pause().record().references_cleared += discovery.end();
    return elapsed;
  }

  /// This stores through the write barrier, so every region must have its final kind.
  Duration deliver(Pause& pause, References& references) {
    if (std::ranges::all_of(by_worker_, [](const auto& list) { return list.empty(); })) return {};
    return pause.phase("deliver_references", [&] {
      for (const auto& list : std::exchange(by_worker_, {})) {
        for (const auto& [reference, target] : list) references.deliver(reference, target);
      }
      pause.flush_log();
    });
  }

 private:
  std::vector<std::vector<std::pair<Address, Reach>>> by_worker_;
};

}  // namespace tessera::internals
