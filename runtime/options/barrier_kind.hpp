#pragma once

#include <memory>

#include <tessera/barriers/coarse_barrier.hpp>
#include <tessera/runtime/options/catalogue.hpp>
#include <tessera/runtime/options/heap_options.hpp>

namespace tessera::internals {

/// An entry in the catalogue of write barriers, which `--barrier` chooses from.
struct BarrierKind {
  static constexpr std::string_view kNoun = "barrier";
  static std::deque<BarrierKind> built_in();

  std::string_view name;
  std::string_view summary;
  std::function<std::unique_ptr<WriteBarrier>(const BarrierSetup&, const HeapOptions&)> make;
};

/// A BarrierKind's `make`, for a class whose constructor takes the setup or nothing.
template <std::derived_from<WriteBarrier> B>
std::unique_ptr<WriteBarrier> create_barrier(const BarrierSetup& setup,
                                             const HeapOptions& /*options*/) {
  if constexpr (std::constructible_from<B, const BarrierSetup&>) {
    return std::make_unique<B>(setup);
  } else {
    return std::make_unique<B>();
  }
}

/// The barrier that the options name, which must have been resolved.
std::unique_ptr<WriteBarrier> make_barrier(const HeapOptions& options, RegionTable& regions);

}  // namespace tessera::internals
