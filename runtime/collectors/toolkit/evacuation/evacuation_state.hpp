#pragma once

#include <tessera/regions/mark_bitmap.hpp>
#include <tessera/regions/space.hpp>
#include <tessera/runtime/collectors/toolkit/evacuation/collection_set.hpp>
#include <tessera/runtime/collectors/toolkit/evacuation/evacuation_deadline.hpp>
#include <tessera/runtime/collectors/toolkit/evacuation/plabs.hpp>
#include <tessera/runtime/collectors/toolkit/evacuation/undo.hpp>
#include <tessera/runtime/collectors/toolkit/test_controls.hpp>
#include <tessera/runtime/collectors/toolkit/workers/work_pool.hpp>
#include <tessera/runtime/references/discovery.hpp>

namespace tessera::internals {

/// Hears of each reference, once it is up to date, that its filter says it tracks. The filter is a
/// separate value so that the hot loop can keep it in registers.
template <class T>
concept EdgeObserver = requires(T& observer, std::size_t worker, Address address) {
  { observer.filter().tracks(address) } -> std::same_as<bool>;
  { observer.filter().tracks_copy(address, address) } -> std::same_as<bool>;
  observer.on_edge(worker, address, address);
  observer.on_root(address);
};

/// For a collector with no remembered sets.
struct NoObserver {
  static NoObserver filter() { return {}; }
  static bool tracks(Address /*target*/) { return false; }
  static bool tracks_copy(Address /*slot*/, Address /*copy*/) { return false; }
  static void on_edge(std::size_t /*worker*/, Address /*slot*/, Address /*target*/) {}
  static void on_root(Address /*target*/) {}
};

inline NoObserver no_observer;

enum class EvacuationStage : std::uint8_t { strong, ephemerons, reviving };

/// What the workers of an evacuation share. It tells reference processing what they have reached.
struct EvacuationState {
  const CollectionSet& collection_set;
  Destinations destinations;
  RegionGeometry geometry;
  const Placement& placement;
  WorkPool& work;
  Discovery& discovery;
  TestControls& controls;
  const MarkBitmap& revived;
  const MarkBitmap& self_forwarded;
  std::span<UndoLog> undo_logs;
  EvacuationDeadline* deadline = nullptr;
  bool has_revived = false;

  bool has_overrun() const { return deadline != nullptr && deadline->has_overrun(); }

  Reach reach(Address object) const {
    if (!collection_set.holds(object)) return Reach::strong;
    // Sequentially consistent, like the claim: see WaitingEphemerons.
    if (!std::atomic_ref{header_at(object)}.load().is_forwarded()) return Reach::none;
    return has_revived && revived.is_marked(object) ? Reach::through_finalizer : Reach::strong;
  }
};

}  // namespace tessera::internals
