#include <tessera/regions/object.hpp>
#include <tessera/runtime/collectors/regional/rebuild.hpp>
#include <tessera/runtime/collectors/toolkit/sieve.hpp>

namespace tessera::regional {
namespace {

// Small, because the stop signal is read only between steps.
constexpr std::size_t kStep = 2_KiB;

}  // namespace

/// A task is a piece: its start, and its length with the method in the two low bits. A piece is
/// worked one step at a time, and what is left of it goes back on the lane.
class Rebuild::Worker {
 public:
  static constexpr unsigned kLookAhead = 0;

  Worker(Rebuild& rebuild, std::size_t lane)
      : rebuild_{rebuild},
        lane_index_{lane},
        lane_{rebuild.work_.lane(lane)},
        marks_{rebuild.toolkit_.marks},
        remembered_{rebuild.generations_.remembered()},
        ranks_{remembered_.ranks().view()} {}

  static Task task_for(Method method, Range range) {
    return {pack(range.begin), static_cast<Word>(range.size() | static_cast<std::size_t>(method))};
  }

  void process(Task task) {
    const auto method = static_cast<Method>(task.detail % 4);
    const Address begin = unpack(task.subject);
    const Address end = begin + task.detail / 4 * 4;
    const Address reached = step(method, {begin, end});
    if (reached < end) {
      lane_.push(task_for(method, {reached, end}));
    } else {
      rebuild_.pieces_left_.fetch_sub(1, std::memory_order_release);
    }
  }

 private:
  Address step(Method method, Range piece) {
    const Range part{piece.begin, std::min(piece.begin + kStep, piece.end)};
    switch (method) {
      case Method::by_marks:
        if (part.end < piece.end) prefetch_marked({part.end, part.end + kStep});
        marks_.for_each_marked(part, [&](Address object) { scan(object); });
        marks_.clear(part);
        return part.end;
      case Method::by_walk: {
        Address object = part.begin;
        while (object < part.end) object += scan(object);
        return object;
      }
      case Method::slots:
        scan_slots(part);
        return part.end;
      case Method::clear_marks:
        const Range blocks{piece.begin, std::min(piece.begin + 64 * kStep, piece.end)};
        marks_.clear(blocks);
        return blocks.end;
    }
    return piece.end;
  }

  void prefetch_marked(Range blocks) const {
    for (Address block = blocks.begin; block < blocks.end; block += MarkBitmap::kBlockSize) {
      const std::uint64_t marks = marks_.word(block);
      for (unsigned line = 0; line < 8; ++line) {
        if ((marks >> (8 * line) & 0xff) != 0)
          __builtin_prefetch(pointer_to(block + line * kCacheLine));
      }
    }
  }

  /// Returns the object's size.
  [[gnu::always_inline]] std::size_t scan(Address object) {
    const Header header = load_header(object);
    const std::size_t size = size_of(object, header.layout());
    if (header.layout().shape != Shape::reference_array) {
      for_each_field(object, header, header.layout(), [&](Address slot) { visit(slot); });
    } else if (size <= kStep) {
      scan_slots(array_slots(object));
    } else {
      rebuild_.add(lane_, Method::slots, array_slots(object));
    }
    return size;
  }

  [[gnu::always_inline]] void scan_slots(Range slots) {
    const auto moves_first = [ranks = ranks_, own = ranks_.of(slots.begin - sizeof(Word))](
                                 Address target) { return ranks.of(target) < own; };
    sieve_slots(slots, moves_first, [&](Address slot) { visit(slot); });
  }

  [[gnu::always_inline]] void visit(Address slot) {
    const Ref ref = load_ref(slot_at(slot));
    if (!is_object(ref)) return;
    const Rank rank = ranks_.of(target_of(ref));
    if (is_batch(rank)) remembered_.on_edge(lane_index_, slot, target_of(ref), rank);
  }

  Rebuild& rebuild_;
  std::size_t lane_index_;
  WorkPool::Lane& lane_;
  const MarkBitmap& marks_;
  RememberedSets& remembered_;
  RegionView<const Rank> ranks_;
};

Rebuild::Rebuild(Toolkit& toolkit, BatchedGenerations& generations, std::size_t lanes)
    : toolkit_{toolkit}, generations_{generations}, work_{lanes} {}

void Rebuild::begin(const Marker& marker) {
  WorkPool::Lane& lane = work_.lane(0);
  const bool has_batches = !generations_.waiting_batches().empty();
  pieces_left_.store(0, std::memory_order_relaxed);
  for (RegionIndex index = 0; index < toolkit_.geometry.count(); ++index) {
    const auto& [kind, objects] = toolkit_.regions[index];
    const Range bounds = toolkit_.geometry.bounds(index);
    const bool is_scanned =
        has_batches && generations_.contents_of(index) != Generations::Contents::leaves;
    if (kind == RegionKind::humongous) {
      if (toolkit_.regions.starts_objects(index)) toolkit_.marks.word(objects.begin) = 0;
      if (!has_batches || header_at(objects.begin).layout().shape != Shape::reference_array)
        continue;
      const Range slots = array_slots(objects.begin);
      add(lane, Method::slots,
          {std::max(slots.begin, bounds.begin), std::clamp(slots.end, bounds.begin, bounds.end)});
    } else if (kind == RegionKind::old && marker.covers_region(index)) {
      add(lane, is_scanned ? Method::by_marks : Method::clear_marks, bounds);
    } else if (kind == RegionKind::old && is_scanned) {
      add(lane, Method::by_walk, objects);
    }
  }
  pieces_at_start_ = pieces_left_.load(std::memory_order_relaxed);
  lane.shelve_all();
}

bool Rebuild::work(std::size_t lane, const Marker::Stop& stop, WorkPool::WhenIdle when_idle) {
  const WorkPool::Shift shift{work_};
  Worker worker{*this, lane};
  return work_.finish(work_.lane(lane), worker, stop, when_idle);
}

double Rebuild::progress() const {
  const std::size_t left = std::min(pieces_left_.load(std::memory_order_relaxed), pieces_at_start_);
  return 1 - static_cast<double>(left) / static_cast<double>(pieces_at_start_ + 1);
}

void Rebuild::add(WorkPool::Lane& lane, Method method, Range range) {
  if (range.empty()) return;
  pieces_left_.fetch_add(1, std::memory_order_relaxed);
  lane.push(Worker::task_for(method, range));
}

}  // namespace tessera::regional
