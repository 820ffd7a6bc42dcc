#pragma once

#include <array>
#include <string_view>

#include <tessera/regions/object/address.hpp>

namespace tessera::internals {

/// For a profile, an object is young until this much more has been allocated.
inline constexpr std::size_t kProfiledNursery = 4_MiB;

/// By the age of the object that is written, and then that of the value. "null" takes in the small
/// integers, which lead nowhere either.
inline constexpr std::array<std::string_view, 6> kStoreKindNames{
    "young_to_null", "young_to_young", "young_to_old", "old_to_null", "old_to_young", "old_to_old"};

using StoreCounts = std::array<std::size_t, kStoreKindNames.size()>;

}  // namespace tessera::internals
