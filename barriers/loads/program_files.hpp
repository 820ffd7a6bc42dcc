#pragma once

// One file of a program that loads with no barrier would lose objects. So the library keeps track
// of how the program's files were compiled.

#include <string_view>

#include <tessera/regions/non_copyable.hpp>

namespace tessera::internals {

/// While one lasts, every file of the program must have the load barrier. Loading a library that
/// lacks it ends the process.
class LoadBarrierRequirement : detail::NonCopyable {
 public:
  /// Throws a ConfigurationError that names the collector, and says what to do.
  explicit LoadBarrierRequirement(std::string_view collector);
  ~LoadBarrierRequirement();
};

/// Lets C code with no load barrier find objects, at all times when there is no such requirement.
/// Older headers announce nothing, so this is all that keeps their code from running.
void publish_base_of_heaps();

}  // namespace tessera::internals
