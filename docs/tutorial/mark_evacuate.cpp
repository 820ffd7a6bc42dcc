// The mark-evacuate collector. It marks the whole heap, frees the regions with nothing alive, and
// copies the sparse ones out. Dense regions stay where they are, so it moves far less than a
// sliding compaction. It has no remembered sets: it finds the references into the sparse regions
// by going through the marked objects of the others.

#include <tessera/regions/bump_space.hpp>
#include <tessera/runtime/collectors/toolkit/collector_kind.hpp>
#include <tessera/runtime/collectors/toolkit/compaction.hpp>
#include <tessera/runtime/collectors/toolkit/evacuation.hpp>
#include <tessera/runtime/collectors/toolkit/stop_the_world.hpp>
#include <tessera/runtime/options/option_table.hpp>

namespace mark_evacuate {

using namespace tessera;

const Option<unsigned> kSparse{"sparse-below", 70, "PERCENT",
                               "mark-evacuate: copy out regions that are less alive (default: 70)"};

class MarkEvacuate final : public StopTheWorld {
 public:
  explicit MarkEvacuate(Toolkit& tools) : StopTheWorld{tools} {}

 private:
  Range try_allocate(MemoryRequest request) override {
    const bool keeps_reserve = !is_tight_ && !request.is_last_chance;
    return take_from(space_, request, keeps_reserve ? regions.capacity() / 6 : 0);
  }

  void give_back(Range unused) override { space_.give_back(unused); }

  Survivors collect_all(const Team& team, const FullCollection& how) override {
    space_.take_regions();
    if (!is_tight_ && !how.is_last_chance) {
      marker_.mark_whole_heap(team, how.soft_cutoff);
      const std::vector<RegionIndex> dense = sort_regions();
      Figures& figures = team.pause().record().figures;
      figures["evacuated_regions"] = static_cast<double>(sparse_.regions().size());
      if (!sparse_.regions().empty()) evacuate(team, dense);
      marker_.clear(team);
    } else {
      mark_and_compact(toolkit, team, marker_, how.soft_cutoff);
    }
    is_tight_ = regions.count(RegionKind::free) < regions.capacity() / 4;
    return marker_.survivors();
  }

  /// Frees the dead regions, and takes as many sparse ones as their copies have room for. Returns
  /// the others.
  std::vector<RegionIndex> sort_regions() {
    std::vector<RegionIndex> used = regions.in_use();
    std::ranges::sort(used, {}, [&](RegionIndex region) { return marker_.live_bytes(region); });
    const std::size_t limit = toolkit.geometry.region_size() * kSparse.in(toolkit.options) / 100;
    std::vector<RegionIndex> dense;
    std::size_t to_copy = 0;
    for (const RegionIndex region : used) {
      const std::size_t live = marker_.live_bytes(region);
      if (live == 0) {
        regions.release(region);
      } else if (live < limit && regions[region].kind != RegionKind::humongous &&
                 to_copy + live < room({}) * 9 / 10) {
        to_copy += live;
        sparse_.add(region);
      } else {
        dense.push_back(region);
      }
    }
    return dense;
  }

  void evacuate(const Team& team, const std::vector<RegionIndex>& dense) {
    // Marking has cleared the weak references to the dead, so every slot that is left is followed.
    const auto visit_dense = [&](auto& worker, std::size_t i) {
      toolkit.marks.for_each_marked(toolkit.geometry.bounds(dense[i]), [&](Address object) {
        for_each_slot(object, header_at(object), [&](Address slot) { worker.visit_slot(slot); });
      });
    };
    Evacuation evacuation{toolkit, team, sparse_, {space_, space_}};
    evacuation.run(team.pause().roots(), dense.size(), visit_dense);
    evacuation.finish();
  }

  BumpSpace space_{regions, RegionKind::old};
  CollectionSet sparse_{toolkit.geometry};
  Marker marker_{toolkit};
  bool is_tight_ = false;  // the program gets every region, and the next collection compacts
};

const Extension<CollectorKind> kCollector{
    {"mark-evacuate", "marks everything, then copies out the sparse regions",
     create_collector<MarkEvacuate>, [](HeapOptions&) { return Properties{}; }}};

}  // namespace mark_evacuate
