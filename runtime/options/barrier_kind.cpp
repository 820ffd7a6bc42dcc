#include <tessera/barriers/cards/card_barrier.hpp>
#include <tessera/barriers/counting/store_counter.hpp>
#include <tessera/barriers/field_log/field_logging.hpp>
#include <tessera/runtime/options/barrier_kind.hpp>

namespace tessera::internals {

std::deque<BarrierKind> BarrierKind::built_in() {
  return {{"field", "logs each old slot once between pauses", create_barrier<FieldLogging>},
          {"card", "dirties a card of 512 bytes at each store", create_barrier<CardBarrier>}};
}

// In a build with no barrier, no store ever reaches the one that is made here.
std::unique_ptr<WriteBarrier> make_barrier(const HeapOptions& options, RegionTable& regions) {
  if (options.profile) return std::make_unique<StoreCounter>(regions);
  return Catalogue<BarrierKind>::find(options.barrier == "none" ? "field" : options.barrier)
      .make({regions, options.pretenure_size != 0}, options);
}

}  // namespace tessera::internals
