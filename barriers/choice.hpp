#pragma once

#include <string_view>

#include <tessera/config.h>

namespace tessera::internals {

/// The barriers that this build's stores can run. With both, each store asks which its heap uses.
inline constexpr std::string_view kBarriersBuilt = TESSERA_BARRIER;
inline constexpr bool kHasFieldBarrier = kBarriersBuilt == "any" || kBarriersBuilt == "field";
inline constexpr bool kHasCardBarrier = kBarriersBuilt == "any" || kBarriersBuilt == "card";

}  // namespace tessera::internals
