#pragma once

#include <tessera/regions/mark_bitmap.hpp>
#include <tessera/runtime/collectors/toolkit/evacuation/undo.hpp>
#include <tessera/runtime/collectors/toolkit/sizing/heap_sizer.hpp>
#include <tessera/runtime/collectors/toolkit/test_controls.hpp>
#include <tessera/runtime/collectors/toolkit/workers/team.hpp>
#include <tessera/runtime/collectors/toolkit/workers/work_pool.hpp>
#include <tessera/runtime/references/discovery.hpp>
#include <tessera/runtime/references/references.hpp>

namespace tessera::internals {

/// What a heap gives its collector to work with. The classes that a collector is made of take it
/// whole, and their helpers take only the members that they use.
struct Toolkit {
  Toolkit(World& heap_world, References& heap_references, const ExternalMemory& external)
      : world{heap_world},
        regions{world.regions()},
        geometry{regions.geometry()},
        options{world.options()},
        barrier{world.barrier()},
        references{heap_references},
        sizing{options, regions, external},
        marks{regions.reserved(), regions.table_backing()},
        revived{regions.reserved(), regions.rare_table_backing()},
        self_forwarded{regions.reserved(), regions.rare_table_backing()},
        workers{options.gc_workers, [this] { world.affinity().confine_this_thread(); }},
        pause_work{options.gc_workers},
        undo_logs(options.gc_workers) {}

  /// A team for about this much work by one thread. Waking a worker costs as much as a small pause.
  Team team(Pause& pause, Duration work = Duration::max()) {
    constexpr std::chrono::microseconds kWorkPerWorker{150};
    const unsigned fixed =
        controls.forced_workers() != 0 ? controls.forced_workers() : options.pause_workers;
    const std::int64_t wanted = fixed != 0 ? fixed : work / kWorkPerWorker;
    return {pause, workers,
            static_cast<unsigned>(std::clamp<std::int64_t>(wanted, 1, options.gc_workers))};
  }

  Cause cause_of(MemoryRequest failed) const {
    return geometry.is_humongous(failed.needed) ? Cause::humongous_allocation : Cause::allocation;
  }

  /// TLABs that threads hold unused at a pause are wasted, so together they stay a small part of
  /// the space that they come from.
  MemoryRequest share_of(std::size_t space_bytes, MemoryRequest request) const {
    const std::size_t share = space_bytes / (8 * world.allocating_threads());
    request.wanted = std::min(request.wanted, align_up(std::max(share, 1_KiB), kAlignment));
    return request;
  }

  World& world;
  RegionTable& regions;
  const RegionGeometry geometry;
  const HeapOptions& options;
  WriteBarrier& barrier;
  References& references;
  HeapSizer sizing;

  /// Clear, except in the regions that a trace has covered and whose marks are still needed.
  MarkBitmap marks;
  MarkBitmap revived;         // likewise: what the trace reached through a finalizer
  MarkBitmap self_forwarded;  // clear, except during an evacuation

  /// Compaction's table. It is committed with the heap, because a pause has no way to fail.
  Mapping block_offsets{regions.reserved().size() / MarkBitmap::kBlockSize * sizeof(std::uint32_t),
                        Mapping::Access::none};
  Commitment block_offsets_memory{block_offsets.bytes(), regions.rare_table_backing()};

  Discovery pause_discovery;
  WorkerPool workers;
  WorkPool pause_work;             // empty between pauses
  std::vector<UndoLog> undo_logs;  // by worker; kept, so that their pages are there
  TestControls controls;
};

}  // namespace tessera::internals
