#pragma once

// Which binaries made a run, so that a sweep never averages the runs of two builds.

#include <tessera/experiments/lab/trial.hpp>

namespace tessera::experiments {

/// A digest for each of "tessera", "java", "trace", "command" and "program" that the run is known
/// to have used. docs/laboratory.md says what each stands for.
using Binaries = std::map<std::string, std::string>;

std::string digest_of_file(const Path& path);

/// Those that are known before the run. A file that is rebuilt during it is not the one that ran.
Binaries binaries_for(const Subject& subject, const Settings& settings);

/// Adds the executables that made a program's heaps, which a script hides until they have run.
void add_logged_binaries(Binaries& binaries, const Trial& trial);

/// Stands for those of a result that has no record of them, and agrees with no others.
Binaries unrecorded_binaries();

/// Whether those that both have are the same.
bool agree(const Binaries& some, const Binaries& others);

}  // namespace tessera::experiments
