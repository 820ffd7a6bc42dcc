#pragma once

namespace tessera::internals::detail {

/// The base of a class that is neither copied nor moved: a scope, or something that others point
/// to.
struct NonCopyable {
  NonCopyable() = default;
  NonCopyable(const NonCopyable&) = delete;
  NonCopyable& operator=(const NonCopyable&) = delete;
};

}  // namespace tessera::internals::detail
