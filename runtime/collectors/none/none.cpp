// The collector that never collects. A program under it pays for allocation, for the barrier's
// test and for touching new memory, and for nothing else. It ignores requests to collect.

#include <fmt/format.h>

#include <tessera/regions/bump_space.hpp>
#include <tessera/runtime/collectors/toolkit/collector_kind.hpp>
#include <tessera/runtime/collectors/toolkit/toolkit.hpp>
#include <tessera/runtime/collectors/toolkit/verification/verifier.hpp>

namespace tessera::internals {
namespace {

class None final : public Collector {
 public:
  explicit None(Toolkit& toolkit) : regions_{toolkit.regions} {}

  Range allocate(MutatorState& /*self*/, MemoryRequest request) override {
    const Range memory = take_memory(regions_, space_, request);
    if (!memory.empty()) return memory;
    throw OutOfMemory{fmt::format(
        "no room for an object of {} in a heap of {}, and the collector `none` frees nothing",
        format_size(request.needed), format_size(regions_.geometry().range().size()))};
  }

  void give_back(Range unused) override { space_.give_back(unused); }
  void collect(MutatorState& /*self*/, Collection /*collection*/) override {}
  void verify(Pause& pause) override { verify_heap(regions_, pause); }

 private:
  RegionTable& regions_;
  BumpSpace space_{regions_, RegionKind::eden};
};

}  // namespace

CollectorKind none_kind() {
  return {"none", "never collects: the floor for measuring overhead", create_collector<None>,
          [](HeapOptions& options) {
            options.keep_classes = true;
            // It starts at its bound, but still takes addresses only as it fills them.
            if (options.initial_size != 0) options.initial_size = options.size;
            return Properties{
                .reclaims = false, .traces = false, .never_moves = true, .compacts = false};
          },
          shaping_options_but({})};
}

}  // namespace tessera::internals
