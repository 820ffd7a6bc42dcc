#include <tessera/regions/object/object.hpp>
#include <tessera/regions/race_points.hpp>
#include <tessera/runtime/collectors/toolkit/evacuation/undo.hpp>

namespace tessera::internals {
namespace {

/// A task is an object of the collection set, with the number of a chunk if it is a long array.
class Undoer {
 public:
  static constexpr unsigned kLookAhead = 7;

  Undoer(WorkPool::Deque& deque, RegionView<const Origin> origins, bool is_alone)
      : deque_{deque}, origins_{origins}, is_alone_{is_alone} {}

  void restore(UndoLog::Entry entry) {
    store_ref(*entry.slot, entry.before);
    visit(entry.before);
  }

  [[gnu::always_inline]] bool prefetch(Task task) const {
    if (static_cast<Word>(task.subject - last_ + kNear) < 2 * kNear) return false;
    __builtin_prefetch(pointer_to(unpack(task.subject) - kHeaderSize), 1);
    return true;
  }

  void process(Task task) {
    const Address object = unpack(last_ = task.subject);
    if (task.detail == 0 && !take_back(object)) return;
    const Header header = load_header(object);
    const auto visit_slot = [&](Address slot) { visit(slot_at(slot)); };
    if (!header.layout().is_array_with_slots())
      return for_each_field(object, header, header.layout(), visit_slot);
    const auto pass_on = [&](Word chunk) { deque_.push({task.subject, chunk}); };
    const Range part = take_chunk(array_elements(object, header.layout()), task.detail, pass_on);
    for_each_slot(object, header, part, visit_slot);
  }

 private:
  static constexpr Word kNear = pack(256);

  void visit(Ref ref) {
    if (is_object(ref) && origins_.of(target_of(ref)) != Origin::outside)
      deque_.push({static_cast<Word>(ref), 0});
  }

  /// False if the object was never copied, or another worker has it.
  bool take_back(Address object) const {
    Header forwarding = load_header(object);
    if (!forwarding.is_copied()) return false;
    const Address copy = forwarding.forwardee(object);
    const Header header = header_at(copy);
    if (is_alone_) {
      header_at(object) = header;
    } else if (!std::atomic_ref{header_at(object)}.compare_exchange_strong(forwarding, header)) {
      return false;
    }
    for_each_slot(copy, header, [](Address slot) { slot_at(slot) = Ref::null; });
    return true;
  }

  WorkPool::Deque& deque_;
  RegionView<const Origin> origins_;
  bool is_alone_;
  Word last_ = 0;
};

}  // namespace

void undo_evacuation(const Team& team, WorkPool& work, const CollectionSet& collection_set,
                     std::span<const UndoLog> logs) {
  std::vector<std::span<const UndoLog::Entry>> pieces;
  for (const UndoLog& log : logs) log.list_pieces(pieces);
  Claimer claimer{pieces.size()};
  const auto seed = [&](Undoer& undoer) {
    race_point();
    const std::optional<std::size_t> piece = claimer.claim();
    if (!piece) return false;
    for (const UndoLog::Entry entry : pieces[*piece]) undoer.restore(entry);
    return true;
  };
  team.run("undo", [&](unsigned index) {
    Undoer undoer{work.deque(index), collection_set.origins(), team.size() == 1};
    work.work_from_seeds(work.deque(index), undoer, seed);
    team.account(index, work.deque(index));
  });
}

}  // namespace tessera::internals
