#pragma once

#include <tessera/regions/race_points.hpp>
#include <tessera/runtime/collectors/toolkit/marker.hpp>

namespace tessera::internals {

/// A task is a marked object. Its detail is twice the chunk number of a long array, plus one if the
/// object was reached through a finalizer.
class Marker::Worker : detail::NonCopyable {
 public:
  static constexpr unsigned kLookAhead = 15;

  Worker(Marker& marker, std::size_t index)
      : marker_{marker},
        deque_{marker.work_.deque(index)},
        scope_{marker.scope_.view()},
        marks_{marker.toolkit_.marks},
        geometry_{marker.toolkit_.geometry} {}

  ~Worker() {
    for (Tally& tally : tallies_) flush(tally);
    report_progress();
    revived_.flush();
  }

  [[gnu::always_inline]] void mark(Ref ref) {
    if (!is_object(ref)) return;
    const Address object = target_of(ref);
    const Scope scope = scope_.of(object);
    if (scope == Scope::outside) return;
    if (!marks_.mark(object)) {
      ++tally_for(object).repeats;
      return;
    }
    if (scope == Scope::traced) [[likely]] {
      deque_.push({static_cast<Word>(ref), 0});
    } else {
      count_live(object, marker_.toolkit_.regions.of(object).objects.size());
      on_reached(object);
    }
  }

  /// No barrier watches an island, so what it refers to must be marked in the first pause.
  void scan_island(Address island) {
    const Header header = header_at(island);
    if (header.layout().role == Role::instance) mark(unseen_class_of(header.type(), Reach::strong));
    for_each_slot(island, header, [&](Address slot) { mark(slot_at(slot)); });
  }

  static bool prefetch(Task task) {
    __builtin_prefetch(pointer_to(unpack(task.subject) - kHeaderSize));
    return true;
  }

  [[gnu::always_inline]] void process(Task task) {
    if (task.detail % 2 != 0) [[unlikely]]
      return process_revived(task);
    const Address object = unpack(task.subject);
    const Header header = load_header(object);
    if (task.detail == 0) {
      const std::size_t size = size_of(object, header.layout());
      count_live(object, size);
      traced_bytes_ += size;
      if (marker_.discovery_.has_waiting_ephemerons()) [[unlikely]]
        on_reached(object);
    }
    scan(task, header, Tracer<Reach::strong>{*this});
  }

  bool run(const WorkPool::Stop& stop, WorkPool::WhenIdle when_idle) {
    WorkPool& work = marker_.work_;
    const WorkPool::BusyScope busy{work};
    const auto check = [&] {
      if (traced_bytes_ - reported_bytes_ > 256_KiB) report_progress();
      race_point();
      return stop();
    };
    // Until their targets are marked, mutators keep handing over the same references.
    const auto must_break = [&] {
      return check() || marker_.satb_.buffers.length() > kLongBacklog;
    };
    while (!check()) {
      for (std::size_t taken = 0; taken <= kLongBacklog && take_satb_buffer() && !stop();)
        taken += LogBuffer::kCapacity;
      // These come first, because roots that are written meanwhile cost the program a lock.
      if (take_unread()) continue;
      if (!work.finish(deque_, *this, must_break, when_idle) || marker_.satb_.buffers.length() != 0)
        continue;
      // References come after all other work, so that few objects are traced twice or waited for.
      if (when_idle == WorkPool::WhenIdle::leave || !take_references()) return true;
      while (work.drain(deque_, *this, must_break) && !must_break() && take_references()) {
      }
    }
    deque_.share_all();
    return false;
  }

  /// A few chunks of arrays take as long as all the small objects between two tests do.
  bool has_run_long() { return array_bytes_ > 8_KiB && std::exchange(array_bytes_, 0) != 0; }

  std::size_t traced_bytes() const { return traced_bytes_; }

 private:
  static constexpr std::size_t kTallies = 1024;
  static constexpr std::size_t kLongBacklog = 16 * LogBuffer::kCapacity;

  /// Follows slots with one strength.
  template <Reach Strength>
  struct Tracer {
    static constexpr Reach kStrength = Strength;
    Worker& worker;

    Reach reach(Address object) const { return worker.marker_.reach(object); }
    [[gnu::always_inline]] void visit_slot(Address slot) const { visit(load_ref(slot_at(slot))); }
    [[gnu::always_inline]] void visit(Ref ref) const {
      Strength == Reach::strong ? worker.mark(ref) : worker.revive(ref);
    }
  };

  template <class T>
  [[gnu::always_inline]] void scan(Task task, Header header, T tracer) {
    const Address object = unpack(task.subject);
    const Layout& layout = header.layout();
    if (layout.role != Role::plain) [[unlikely]] {
      if (layout.role != Role::instance) return scan_reference(object, header, tracer);
      tracer.visit(unseen_class_of(header.type(), T::kStrength));
    }
    const auto visit = [&](Address slot) { tracer.visit_slot(slot); };
    if (!layout.is_array_with_slots()) return for_each_field(object, header, layout, visit);
    const auto pass_on = [&](Word chunk) {
      deque_.push({task.subject, 2 * chunk + task.detail % 2});
    };
    const Range slots = take_chunk(array_elements(object, layout), task.detail / 2, pass_on);
    array_bytes_ += slots.size();
    if (layout.shape == Shape::record_array) [[unlikely]]
      return scan_records(object, header, slots, tracer);
    for_each_slot(slots,
                  [&](Address slot) { marks_.prefetch(target_of(load_ref(slot_at(slot)))); });
    for_each_slot(slots, visit);
  }

  template <class T>
  [[gnu::noinline]] void scan_records(Address array, Header header, Range part, T tracer) {
    for_each_record_slot(array, header, part, [&](Address slot) { tracer.visit_slot(slot); });
  }

  template <class T>
  [[gnu::noinline]] void scan_reference(Address reference, Header header, T tracer) {
    // Only after a whole trace does a mark show that a watcher's target lives again.
    const bool is_watcher = header.layout().role == Role::watcher && !marker_.is_partial_;
    finder_.scan(reference, header, T::kStrength, tracer, [&](Address target) {
      return scope_.of(target) != Scope::outside && (is_watcher || !marks_.is_marked(target));
    });
  }

  /// Null if this worker has just marked it.
  [[gnu::noinline]] Ref unseen_class_of(TypeId type, Reach strength) {
    TypeId& recent = recent_types_[static_cast<std::size_t>(type) % recent_types_.size()];
    if (recent == type) return Ref::null;
    if (strength == Reach::strong) recent = type;
    return marker_.toolkit_.references.class_of(type);
  }

  [[gnu::noinline]] void on_reached(Address object) {
    Tracer<Reach::strong> tracer{*this};
    finder_.on_reached(object, tracer);
  }

  void revive(Ref ref) {
    if (!is_object(ref) || marker_.reach(target_of(ref)) != Reach::none) return;
    if (!marker_.toolkit_.revived.mark(target_of(ref))) return;
    revived_.add(static_cast<Word>(ref));
    if (scope_.of(target_of(ref)) == Scope::traced) deque_.push({static_cast<Word>(ref), 1});
  }

  [[gnu::noinline]] void process_revived(Task task) {
    scan(task, load_header(unpack(task.subject)), Tracer<Reach::through_finalizer>{*this});
  }

  bool take_satb_buffer() {
    const auto buffer = marker_.satb_.buffers.pop();
    if (!buffer) return false;
    for (const Word ref : buffer->entries()) {
      // An SATB entry is no slot, so it must not count as a repeat.
      if (marker_.reach(unpack(ref)) != Reach::strong) mark(Ref{ref});
    }
    return true;
  }

  bool take_unread() {
    unread_.clear();
    if (!marker_.take_unread(unread_)) return false;
    for (const Ref ref : unread_) marks_.prefetch(target_of(ref));
    for (const Ref ref : unread_) mark(ref);
    return true;
  }

  bool take_references() {
    Tracer<Reach::strong> tracer{*this};
    return finder_.examine_ephemerons(tracer) ||
           finder_.revive_finalizable([&](Address object) { revive(ref_to(object)); });
  }

  /// Counts gather in a small cache, to spare an atomic addition for each object.
  struct Tally {
    RegionIndex region = 0;
    std::size_t bytes = 0;
    std::size_t repeats = 0;
  };

  Tally& tally_for(Address object) {
    const RegionIndex region = geometry_.index_of(object);
    Tally& tally = tallies_[region % kTallies];
    if (tally.region != region) [[unlikely]] {
      flush(tally);
      tally.region = region;
    }
    return tally;
  }

  void count_live(Address object, std::size_t size) { tally_for(object).bytes += size; }

  void flush(Tally& tally) {
    if (tally.bytes + tally.repeats == 0) return;
    Counts& counts = marker_.counts_[tally.region];
    counts.live_bytes.fetch_add(std::exchange(tally.bytes, 0), std::memory_order_relaxed);
    counts.repeats.fetch_add(std::exchange(tally.repeats, 0), std::memory_order_relaxed);
  }

  void report_progress() {
    marker_.traced_bytes_.fetch_add(traced_bytes_ - reported_bytes_, std::memory_order_relaxed);
    reported_bytes_ = traced_bytes_;
  }

  Marker& marker_;
  WorkPool::Deque& deque_;
  RegionView<const Scope> scope_;
  const MarkBitmap& marks_;
  RegionGeometry geometry_;
  Discovery::Finder finder_{marker_.discovery_};
  BufferWriter revived_{marker_.revived_};
  std::vector<Ref> unread_;
  std::array<TypeId, 64> recent_types_{};
  std::size_t traced_bytes_ = 0;
  std::size_t array_bytes_ = 0;
  std::size_t reported_bytes_ = 0;
  std::vector<Tally> tallies_{kTallies};  // too large for the stack, which may be a small thread's
};

}  // namespace tessera::internals
