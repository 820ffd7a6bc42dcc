#include <tessera/regions/object/object.hpp>
#include <tessera/runtime/collectors/toolkit/batches/rebuild.hpp>
#include <tessera/runtime/collectors/toolkit/evacuation/sieve.hpp>

namespace tessera::internals {
namespace {

// Small, because the stop signal is read only between steps.
constexpr std::size_t kStep = 2_KiB;
constexpr unsigned kStepsBetweenTests = 8;

}  // namespace

/// A task is a piece: its start, and its length with the method in the three low bits. A piece is
/// worked one step at a time, and what is left of it goes back on the deque. Only the start of an
/// array of records says where its slots are, so a piece of one has that and the number of a step.
class Rebuild::Worker {
 public:
  static constexpr unsigned kLookAhead = 0;

  Worker(Rebuild& rebuild, std::size_t index)
      : rebuild_{rebuild},
        index_{index},
        deque_{rebuild.work_.deque(index)},
        marks_{rebuild.marks_},
        remembered_{rebuild.generations_.remembered()},
        ranks_{remembered_.ranks()} {}

  static Task task_for(Method method, Range range) {
    return {pack(range.begin), static_cast<Word>(2 * range.size() + static_cast<Word>(method))};
  }

  /// The piece goes from that address to the end of the array, or of the region.
  static Task task_for_records(Address array, Address from) {
    const std::size_t steps = from / kStep - array / kStep;
    return {pack(array), static_cast<Word>(8 * steps + static_cast<Word>(Method::records))};
  }

  void process(Task task) {
    const auto method = static_cast<Method>(task.detail % 8);
    const Address begin = unpack(task.subject);
    if (method == Method::records) [[unlikely]]
      return step_through_records(begin, task.detail / 8);
    const Address end = begin + task.detail / 8 * 4;
    const Address reached = step(method, {begin, end});
    reached < end ? deque_.push(task_for(method, {reached, end})) : end_piece();
  }

  bool has_run_long() { return ++steps_ % kStepsBetweenTests == 0; }

 private:
  void end_piece() { rebuild_.pieces_left_.fetch_sub(1, std::memory_order_release); }

  [[gnu::noinline]] void step_through_records(Address array, std::size_t steps) {
    const Header header = load_header(array);
    const Range elements = array_elements(array, header.layout());
    const Address end = (array / kStep + steps + 1) * kStep;
    for_each_record_slot(array, header, overlap(elements, {end - kStep, end}),
                         [&](Address slot) { visit(slot); });
    const bool goes_on =
        end < elements.end && end % rebuild_.regions_.geometry().region_size() != 0;
    goes_on ? deque_.push(task_for_records(array, end)) : end_piece();
  }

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
      case Method::records:
        break;
      case Method::clear_marks:
        const Range blocks{piece.begin, std::min(piece.begin + 64 * kStep, piece.end)};
        marks_.clear(blocks);
        return blocks.end;
    }
    return piece.end;
  }

  // GCC may drop a call that does nothing but prefetch.
  [[gnu::always_inline]] void prefetch_marked(Range blocks) const {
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
    if (!header.layout().is_array_with_slots()) {
      for_each_field(object, header, header.layout(), [&](Address slot) { visit(slot); });
    } else if (header.layout().shape == Shape::record_array) {
      rebuild_.add(deque_, task_for_records(object, object));
    } else if (size <= kStep) {
      scan_slots(array_slots(object));
    } else {
      rebuild_.add(deque_, Method::slots, array_slots(object));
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
    if (is_batch(ranks_.of(target_of(ref)))) remembered_.on_edge(index_, slot, target_of(ref));
  }

  Rebuild& rebuild_;
  std::size_t index_;
  WorkPool::Deque& deque_;
  const MarkBitmap& marks_;
  RememberedSets& remembered_;
  RegionView<const Rank> ranks_;
  unsigned steps_ = 0;
};

void Rebuild::begin(const Pause& /*pause*/, const Marker& marker) {
  WorkPool::Deque& deque = work_.deque(0);
  const bool has_batches = !generations_.waiting_batches().empty();
  if (has_batches) roots_.begin_scan();
  pieces_left_.store(0, std::memory_order_relaxed);
  for (RegionIndex index = 0; index < regions_.geometry().count(); ++index) {
    const auto& [kind, objects] = regions_[index];
    const Range bounds = regions_.geometry().bounds(index);
    const bool is_scanned =
        has_batches && generations_.states().contents_of(index) != RegionStates::Contents::leaves;
    if (kind == RegionKind::humongous) {
      if (regions_.starts_objects(index)) marks_.word(objects.begin) = 0;
      if (!has_batches || !header_at(objects.begin).layout().is_array_with_slots()) continue;
      if (header_at(objects.begin).layout().shape == Shape::record_array) {
        add(deque, Worker::task_for_records(objects.begin, bounds.begin));
      } else {
        add(deque, Method::slots, overlap(array_slots(objects.begin), bounds));
      }
    } else if (kind == RegionKind::old && marker.covers_region(index)) {
      add(deque, is_scanned ? Method::by_marks : Method::clear_marks, bounds);
    } else if (kind == RegionKind::old && is_scanned) {
      add(deque, Method::by_walk, objects);
    }
  }
  pieces_at_start_ = pieces_left_.load(std::memory_order_relaxed);
  deque.share_all();
}

bool Rebuild::work(std::size_t worker, const WorkPool::Stop& stop, WorkPool::WhenIdle when_idle) {
  const WorkPool::BusyScope busy{work_};
  while (roots_.remember_some(generations_.states().ranks())) {
    if (stop()) return false;
  }
  Worker scanner{*this, worker};
  return work_.finish(work_.deque(worker), scanner, stop, when_idle);
}

double Rebuild::progress() const {
  const std::size_t left = std::min(pieces_left_.load(std::memory_order_relaxed), pieces_at_start_);
  return 1 - static_cast<double>(left) / static_cast<double>(pieces_at_start_ + 1);
}

void Rebuild::add(WorkPool::Deque& deque, Method method, Range range) {
  if (!range.empty()) add(deque, Worker::task_for(method, range));
}

void Rebuild::add(WorkPool::Deque& deque, Task piece) {
  pieces_left_.fetch_add(1, std::memory_order_relaxed);
  deque.push(piece);
}

}  // namespace tessera::internals
