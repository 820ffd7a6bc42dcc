#include <tessera/regions/object.hpp>
#include <tessera/runtime/collectors/toolkit/marker.hpp>
#include <tessera/runtime/collectors/toolkit/marking_worker.hpp>
#include <tessera/runtime/collectors/toolkit/settlement.hpp>

namespace tessera {

Marker::Marker(Toolkit& toolkit, std::size_t lanes)
    : toolkit_{toolkit},
      overwritten_{toolkit.world.logs().overwritten},
      work_{lanes},
      scope_{toolkit.geometry},
      counts_{toolkit.geometry} {}

void Marker::begin(const Team& team, const RootSet& roots, std::uint64_t soft_cutoff) {
  discovery_.begin({.soft_cutoff = soft_cutoff, .unloads_classes = !toolkit_.options.keep_classes});
  traced_bytes_.store(0, std::memory_order_relaxed);
  for (RegionIndex index = 0; index < toolkit_.geometry.count(); ++index) {
    const Region& region = toolkit_.regions[index];
    counts_[index].live_bytes.store(0, std::memory_order_relaxed);
    counts_[index].repeats.store(0, std::memory_order_relaxed);
    if (!toolkit_.regions.starts_objects(index)) {
      scope_[index] = Scope::outside;
    } else if (region.kind == RegionKind::humongous &&
               load_header(region.objects.begin).layout().shape == Shape::data_array) {
      scope_[index] = Scope::opaque;
    } else {
      scope_[index] = Scope::traced;
    }
  }
  Dealer dealer{roots.pieces()};
  team.run("mark_roots", [&](unsigned lane) {
    Worker worker{*this, lane};
    dealer.take_each(
        [&](std::size_t piece) { roots.for_each_in(piece, [&](Ref root) { worker.mark(root); }); });
    if (lane == 0) toolkit_.regions.islands().for_each([&](Address i) { worker.scan_island(i); });
    work_.lane(lane).shelve_all();
  });
}

bool Marker::work(std::size_t lane, const Stop& stop, WorkPool::WhenIdle when_idle) {
  return Worker{*this, lane}.run(stop, when_idle);
}

bool Marker::work_in_pause(const Team& team, const Stop& stop) {
  team.run("mark", [&](unsigned lane) {
    work_.lane(lane).take_tally();  // of its concurrent work
    Worker worker{*this, lane};
    worker.run(stop, WorkPool::WhenIdle::wait_for_others);
    team.record(lane).marked_bytes += worker.traced_bytes();
    team.account(lane, work_.lane(lane));
  });
  return !work_.has_packets() && overwritten_.length() == 0 && !discovery_.has_ephemerons() &&
         !discovery_.has_finalizers();
}

bool Marker::settle_some() {
  return discovery_.settle_some(
      *this, [](Address /*slot*/) {},
      [&](Address reference, Reach target) { toolkit_.references.deliver(reference, target); });
}

bool Marker::adopt_some_revived() {
  const auto buffer = revived_.pop();
  if (!buffer) return false;
  for (const Word packed : buffer->entries()) {
    const Address object = unpack(packed);
    toolkit_.revived.unmark(object);
    if (covers(object) && toolkit_.marks.mark(object)) {
      counts_.of(object).live_bytes.fetch_add(size_of(object), std::memory_order_relaxed);
    }
  }
  return true;
}

void Marker::mark_whole_heap(const Team& team, std::uint64_t soft_cutoff) {
  begin(team, team.pause().roots(), soft_cutoff);
  work_in_pause(team);
  Deliveries deliveries;
  deliveries.settle(team, discovery_, *this, [](unsigned /*worker*/, Address /*slot*/) {});
  team.for_each("adopt_revived", revived_.length() / LogBuffer::kCapacity,
                [&](unsigned, std::size_t) { adopt_some_revived(); });
  deliveries.deliver(team.pause(), toolkit_.references);
}

void Marker::clear(const Team& team) {
  work_.clear();
  overwritten_.take_all();
  discovery_.end();
  for (const Word object : revived_.entries()) toolkit_.revived.unmark(unpack(object));
  revived_.take_all();
  team.for_each("clear_marks", toolkit_.geometry.count(), [&](unsigned, RegionIndex region) {
    if (covers_region(region)) toolkit_.marks.clear(toolkit_.geometry.bounds(region));
  });
}

Survivors Marker::survivors() const {
  Survivors survivors{0, discovery_.oldest_soft_kept()};
  for (RegionIndex i = 0; i < toolkit_.geometry.count(); ++i) survivors.live_bytes += live_bytes(i);
  return survivors;
}

Reach Marker::reach(Address object) const {
  if (!covers(object) || toolkit_.marks.is_marked(object)) return Reach::strong;
  return toolkit_.revived.is_marked(object) ? Reach::through_finalizer : Reach::none;
}

void Marker::forget(RegionIndex region) {
  scope_[region] = Scope::outside;
  toolkit_.marks.word(toolkit_.geometry.first_object(region)) = 0;
  // Most programs never write that bitmap, and its first write costs a page fault.
  const Address object = toolkit_.geometry.first_object(region);
  if (toolkit_.revived.is_marked(object)) toolkit_.revived.unmark(object);
}

}  // namespace tessera
