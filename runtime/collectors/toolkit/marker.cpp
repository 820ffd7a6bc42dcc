#include <tessera/regions/object.hpp>
#include <tessera/runtime/collectors/toolkit/marker.hpp>

namespace tessera {

/// A task is a marked object, with a chunk number if it is a long array.
class Marker::Worker {
 public:
  static constexpr unsigned kLookAhead = 15;

  Worker(Marker& marker, std::size_t lane)
      : marker_{marker},
        lane_{marker.work_.lane(lane)},
        scope_{marker.scope_.view()},
        marks_{marker.toolkit_.marks},
        geometry_{marker.toolkit_.geometry} {}

  ~Worker() {
    for (Tally& tally : tallies_) flush(tally);
    report_progress();
  }

  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  [[gnu::always_inline]] void mark(Ref ref) {
    if (!is_object(ref)) return;
    const Address object = target_of(ref);
    const Scope scope = scope_.of(object);
    if (scope == Scope::outside || !marks_.mark(object)) return;
    if (scope == Scope::traced) [[likely]] {
      lane_.push({static_cast<Word>(ref), 0});
    } else {
      count_live(object, marker_.toolkit_.regions.of(object).objects.size());
    }
  }

  static void prefetch(Task task) {
    __builtin_prefetch(pointer_to(unpack(task.subject) - kHeaderSize));
  }

  [[gnu::always_inline]] void process(Task task) {
    const Address object = unpack(task.subject);
    const Header header = load_header(object);
    const Layout& layout = header.layout();
    if (task.detail == 0) {
      const std::size_t size = size_of(object, layout);
      count_live(object, size);
      traced_bytes_ += size;
    }
    const auto visit = [&](Address slot) { mark(load_ref(slot_at(slot))); };
    if (layout.shape == Shape::reference_array) {
      const auto pass_on = [&](Word chunk) { lane_.push({task.subject, chunk}); };
      for_each_slot(take_chunk(array_slots(object), task.detail, pass_on), visit);
    } else {
      for_each_field(object, header, layout, visit);
    }
  }

  bool run(const Stop& stop, WorkPool::WhenIdle when_idle) {
    WorkPool& work = marker_.work_;
    const WorkPool::Shift shift{work};
    const auto check = [&] {
      if (traced_bytes_ - reported_bytes_ > 256_KiB) report_progress();
      return stop();
    };
    while (const auto buffer = marker_.overwritten_.pop()) {
      for (const Word ref : buffer->entries()) mark(Ref{ref});
      if (!work.drain(lane_, *this, check) || check()) return false;
    }
    return work.finish(lane_, *this, check, when_idle);
  }

  std::size_t traced_bytes() const { return traced_bytes_; }

 private:
  /// Live bytes gather in a small cache, to spare an atomic addition for each object.
  struct Tally {
    RegionIndex region = 0;
    std::size_t bytes = 0;
  };

  void count_live(Address object, std::size_t size) {
    const RegionIndex region = geometry_.index_of(object);
    Tally& tally = tallies_[region % tallies_.size()];
    if (tally.region != region) [[unlikely]] {
      flush(tally);
      tally.region = region;
    }
    tally.bytes += size;
  }

  void flush(Tally& tally) {
    if (tally.bytes == 0) return;
    marker_.live_bytes_[tally.region].fetch_add(std::exchange(tally.bytes, 0),
                                                std::memory_order_relaxed);
  }

  void report_progress() {
    marker_.traced_bytes_.fetch_add(traced_bytes_ - reported_bytes_, std::memory_order_relaxed);
    reported_bytes_ = traced_bytes_;
  }

  Marker& marker_;
  WorkPool::Lane& lane_;
  RegionView<const Scope> scope_;
  const MarkBitmap& marks_;
  RegionGeometry geometry_;
  std::size_t traced_bytes_ = 0;
  std::size_t reported_bytes_ = 0;
  std::array<Tally, 1024> tallies_{};
};

Marker::Marker(Toolkit& toolkit, std::size_t lanes, BufferQueue& overwritten)
    : toolkit_{toolkit},
      overwritten_{overwritten},
      work_{lanes},
      scope_{toolkit.geometry},
      live_bytes_{toolkit.geometry} {}

void Marker::begin(const Team& team, const RootSet& roots) {
  traced_bytes_.store(0, std::memory_order_relaxed);
  for (RegionIndex index = 0; index < toolkit_.geometry.count(); ++index) {
    const Region& region = toolkit_.regions[index];
    live_bytes_[index].store(0, std::memory_order_relaxed);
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
    work_.lane(lane).shelve_all();
  });
}

bool Marker::work(std::size_t lane, const Stop& stop, WorkPool::WhenIdle when_idle) {
  return Worker{*this, lane}.run(stop, when_idle);
}

bool Marker::work_in_pause(const Team& team, const Stop& stop) {
  team.run("mark", [&](unsigned lane) {
    WorkerRecord concurrent_work;
    WorkPool::account(work_.lane(lane), concurrent_work);
    Worker worker{*this, lane};
    worker.run(stop, WorkPool::WhenIdle::wait_for_others);
    team.record(lane).marked_bytes += worker.traced_bytes();
    WorkPool::account(work_.lane(lane), team.record(lane));
  });
  return !work_.has_packets() && overwritten_.length() == 0;
}

void Marker::abandon() {
  work_.clear();
  overwritten_.take_all();
}

void Marker::forget(RegionIndex region) {
  scope_[region] = Scope::outside;
  toolkit_.marks.word(toolkit_.geometry.first_object(region)) = 0;
}

}  // namespace tessera
