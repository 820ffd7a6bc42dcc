#pragma once

#include <tessera/regions/mark_bitmap.hpp>
#include <tessera/runtime/collectors/toolkit/team.hpp>
#include <tessera/runtime/collectors/toolkit/test_controls.hpp>
#include <tessera/runtime/collectors/toolkit/work_pool.hpp>
#include <tessera/runtime/references/discovery.hpp>

namespace tessera {

/// What a heap gives its collector to work with.
struct Toolkit {
  explicit Toolkit(World& heap_world)
      : world{heap_world},
        regions{world.regions()},
        geometry{regions.geometry()},
        options{world.options()},
        references{world.part<References>()},
        marks{regions.reserved(), options.pretouch},
        revived{regions.reserved(), false},
        workers{options.gc_workers},
        pause_work{options.gc_workers} {}

  /// A team for about this much work by one thread. Waking a worker costs as much as a small pause.
  Team team(Pause& pause, Duration work = Duration::max()) {
    constexpr std::chrono::microseconds kWorkPerWorker{150};
    const auto wanted = options.all_workers ? options.gc_workers : work / kWorkPerWorker;
    return {pause, workers,
            static_cast<unsigned>(std::clamp<std::int64_t>(wanted, 1, options.gc_workers))};
  }

  World& world;
  RegionTable& regions;
  const RegionGeometry geometry;
  const HeapOptions& options;
  References& references;

  /// Clear, except in the regions that a trace has covered and whose marks are still needed.
  MarkBitmap marks;
  MarkBitmap revived;  // likewise: what the trace reached through a finalizer
  Discovery pause_discovery;
  WorkerPool workers;
  WorkPool pause_work;  // empty between pauses
  TestControls controls;
};

}  // namespace tessera
