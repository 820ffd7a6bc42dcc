#pragma once

#include <tessera/experiments/io/files.hpp>
#include <tessera/runtime/events/log/json.hpp>

namespace tessera::experiments {

/// Where the time of some CPUs went, in seconds.
struct CpuTimes {
  double own = 0;  // that of this process, and of the children that it has waited for
  double busy = 0;
  double idle = 0;
  double stolen = 0;     // by a hypervisor
  double throttled = 0;  // by a cgroup's quota

  /// So far. `root` is where /proc and /sys are.
  static CpuTimes read(std::span<const unsigned> cpus, const Path& root = "/");
  CpuTimes since(const CpuTimes& before) const;

  double others() const { return std::max(busy - own, 0.0); }

  /// What a run may have been kept from. Other processes are no hindrance while CPUs stand idle.
  double lost() const { return stolen + throttled + std::max(others() - idle, 0.0); }

  /// The kernel counts in hundredths of a second, so a few of those prove nothing.
  bool is_starved() const { return lost() > std::max(own / 20, 0.05); }
};

/// A result's `contention`.
Json contention_json(const CpuTimes& times);

}  // namespace tessera::experiments
