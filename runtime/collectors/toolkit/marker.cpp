#include <tessera/regions/object/object.hpp>
#include <tessera/runtime/collectors/toolkit/marker.hpp>
#include <tessera/runtime/collectors/toolkit/marking/marking_worker.hpp>
#include <tessera/runtime/collectors/toolkit/marking/reference_processing.hpp>

namespace tessera::internals {

Marker::Marker(Toolkit& toolkit, std::size_t workers)
    : toolkit_{toolkit}, work_{workers}, scope_{toolkit.geometry}, counts_{toolkit.geometry} {
  satb_.filter = [this](Address object) { return reach(object) != Reach::strong; };
}

Marker::~Marker() {
  if (toolkit_.barrier.satb == &satb_) toolkit_.barrier.satb = nullptr;
}

void Marker::mark_whole_heap(const Team& team, std::uint64_t soft_cutoff) {
  begin(team, soft_cutoff);
  work_in_pause(team);
  process_references(team);
}

void Marker::mark_more(const Team& team, const LogBuffers& slots) {
  is_partial_ = true;
  cover_whole_heap();
  mark_roots(team, {}, RootScope::all, slots);
  work_in_pause(team);
  process_references(team);
}

void Marker::begin(const Team& team, std::uint64_t soft_cutoff, RootScope roots) {
  is_partial_ = false;
  reset_counts();
  cover_whole_heap();
  remembered_.reset();
  mark_roots(team, {soft_cutoff, !toolkit_.options.keep_classes}, roots);
}

// A remembered slot may change before it is read, but then the SATB queue has what it lost.
void Marker::begin_minor(const Team& team, const MinorScope& scope) {
  is_partial_ = true;
  reset_counts();
  std::ranges::fill(scope_, Scope::outside);
  for (const RegionIndex region : scope.regions) scope_[region] = Scope::traced;
  remembered_ = scope.slots;
  unread_buffers_.store(std::ssize(*remembered_), std::memory_order_relaxed);
  mark_roots(team, {}, RootScope::recent);
}

void Marker::reset_counts() {
  traced_bytes_.store(0, std::memory_order_relaxed);
  for (Counts& counts : counts_) {
    counts.live_bytes.store(0, std::memory_order_relaxed);
    counts.repeats.store(0, std::memory_order_relaxed);
  }
}

void Marker::cover_whole_heap() {
  for (RegionIndex index = 0; index < toolkit_.geometry.count(); ++index) {
    const Region& region = toolkit_.regions[index];
    if (!toolkit_.regions.starts_objects(index)) {
      scope_[index] = Scope::outside;
    } else if (region.kind == RegionKind::humongous &&
               load_header(region.objects.begin).layout().shape == Shape::data_array) {
      scope_[index] = Scope::opaque;
    } else {
      scope_[index] = Scope::traced;
    }
  }
}

void Marker::mark_roots(const Team& team, TraceRules rules, RootScope scope,
                        const LogBuffers& slots) {
  discovery_.begin(rules);
  reads_settled_roots_ = scope == RootScope::recent;
  if (reads_settled_roots_) toolkit_.world.settled_roots().begin_scan();
  const RootSet roots = team.pause().roots(scope);
  Claimer claimer{roots.pieces() + slots.size()};
  team.run("mark_roots", [&](unsigned index) {
    Worker worker{*this, index};
    claimer.claim_each([&](std::size_t piece) {
      if (piece < roots.pieces())
        return roots.for_each_in(piece, [&](Ref root) { worker.mark(root); });
      for (const Word slot : slots[piece - roots.pieces()]->entries())
        worker.mark(slot_at(unpack(slot)));
    });
    if (index == 0) toolkit_.regions.islands().for_each([&](Address i) { worker.scan_island(i); });
    work_.deque(index).share_all();
  });
  if (!reads_settled_roots_) return;
  team.pause().record().global_roots += roots.globals();
  team.pause().record().stack_roots += roots.stack_slots();
}

bool Marker::has_unread() const {
  return unread_buffers_.load(std::memory_order_relaxed) > 0 ||
         (reads_settled_roots_ && toolkit_.world.settled_roots().is_scanning());
}

bool Marker::take_unread(std::vector<Ref>& found) {
  if (reads_settled_roots_ && toolkit_.world.settled_roots().take_some(found)) return true;
  if (unread_buffers_.load(std::memory_order_relaxed) <= 0) return false;
  const std::ptrdiff_t index = unread_buffers_.fetch_sub(1, std::memory_order_relaxed) - 1;
  if (index < 0) return false;
  for (const Word slot : remembered_->at(static_cast<std::size_t>(index))->entries())
    found.push_back(load_ref(slot_at(unpack(slot))));
  return true;
}

void Marker::set_concurrent(const Pause& pause, bool is_on) {
  toolkit_.barrier.satb = is_on ? &satb_ : nullptr;
  toolkit_.references.set_marking(pause, is_on ? this : nullptr);
  if (is_on && !is_partial_) toolkit_.references.before_whole_marking(pause);
}

bool Marker::work(std::size_t worker, const WorkPool::Stop& stop, WorkPool::WhenIdle when_idle) {
  return Worker{*this, worker}.run(stop, when_idle);
}

bool Marker::work_in_pause(const Team& team, const WorkPool::Stop& stop) {
  team.run("mark", [&](unsigned index) {
    work_.deque(index).take_tally();  // of its concurrent work
    Worker worker{*this, index};
    worker.run(stop, WorkPool::WhenIdle::wait_for_others);
    team.record(index).marked_bytes += worker.traced_bytes();
    team.account(index, work_.deque(index));
  });
  return !work_.has_packets() && satb_.buffers.length() == 0 && !discovery_.has_ephemerons() &&
         !discovery_.has_finalizers() && !has_unread();
}

bool Marker::process_some() {
  return discovery_.process_some(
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

void Marker::process_references(const Team& team) {
  ReferenceProcessing references;
  references.process(team, discovery_, *this, [](unsigned /*worker*/, Address /*slot*/) {});
  team.for_each("adopt_revived", revived_.length() / LogBuffer::kCapacity,
                [&](unsigned, std::size_t) { adopt_some_revived(); });
  references.deliver(team.pause(), toolkit_.references);
}

void Marker::clear(const Team& team) {
  team.pause().flush_log();
  work_.clear();
  satb_.buffers.take_all();
  unread_buffers_.store(0, std::memory_order_relaxed);
  if (reads_settled_roots_) toolkit_.world.settled_roots().end_scan();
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

void Marker::forget(const Pause& /*pause*/, RegionIndex region) {
  scope_[region] = Scope::outside;
  counts_[region].live_bytes.store(0, std::memory_order_relaxed);
  toolkit_.marks.word(toolkit_.geometry.first_object(region)) = 0;
  // Most programs never write that bitmap, and its first write costs a page fault.
  const Address object = toolkit_.geometry.first_object(region);
  if (toolkit_.revived.is_marked(object)) toolkit_.revived.unmark(object);
}

}  // namespace tessera::internals
