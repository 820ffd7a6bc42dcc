// The compiler's second pass acts out the journal on a shadow heap, and writes the instructions
// that do the same in a replay.

#include <numeric>

#include <tessera/experiments/traces/compiler/compiler.hpp>
#include <tessera/experiments/traces/compiler/paths.hpp>

namespace tessera::traces {
namespace {

constexpr std::uint64_t kActionsPerRound = 2048;
constexpr std::uint64_t kLeastWorkPerCollection = 1U << 19;

// Only a collection measures the live data, so one also comes when this many bytes have been
// allocated, or 1.5 times the peak. The true peak is then under 2.5 times the one that was seen.
constexpr std::uint64_t kLeastBytesPerCollection = std::uint64_t{4} << 20;

// Roots pile up between collections. Once there is a new one for this many live objects, the next
// collection comes this many times sooner.
constexpr std::uint64_t kObjectsPerRoot = 200;
constexpr std::uint64_t kHaste = 32;

class ForwardPass {
 public:
  ForwardPass(const Lookahead& lookahead, TraceWriter& file, Contents& contents)
      : contents_{contents},
        code_{file, contents},
        nodes_(lookahead.names + 1),
        jvm_counts_(contents.types.size()) {
    code_.emit(0, Instruction::new_array, add(kJvmTableType, lookahead.jvm_slots), kJvmTableType,
               lookahead.jvm_slots);
  }

  void act(const Action& action) {
    thread_ = action.thread;
    const Mention object = Mention::unpack(action.object);
    const Mention other = Mention::unpack(action.other);
    dispatch(action, nodes_[object.name], nodes_[other.name]);
    for (const Mention mention : {object, other}) {
      if (mention.name != 0) paths_.set_future(nodes_[mention.name], mention.future);
    }
    paths_.settle(thread_);
    const bool has_many_roots = registers_.in_use() > most_roots_;
    if (++work_ > work_per_collection_ / (has_many_roots ? kHaste : 1) ||
        statistics_.allocated_bytes > bytes_at_next_collection_)
      collect();
    if (++actions_ % kActionsPerRound == 0) end_round();
  }

  void finish() {
    end_round();
    code_.finish();
    const std::vector<Node> roots = registers_.contents();
    contents_.registers = static_cast<std::uint32_t>(roots.size());
    contents_.checksum = heap_.checksum(roots);
  }

 private:
  void dispatch(const Action& action, Node& object, Node other) {
    const auto number = [&](std::size_t i) {
      return static_cast<std::uint32_t>(action.numbers.at(i));
    };
    switch (action.kind) {
      case Action::Kind::make:
      case Action::Kind::clone:
        object =
            action.kind == Action::Kind::make ? make(number(0), number(1), other) : clone(other);
        if (number(2) != 0) store({Paths::kTable, number(2) - 1}, object);
        return;
      case Action::Kind::store:
        return store({object, number(0)}, other);
      case Action::Kind::copy:
        return copy({object, number(0)}, {other, number(1)}, number(2));
      case Action::Kind::clear:
        heap_.set_target(object, 0);
        return code_.emit(thread_, Instruction::clear, fetch(object));
      case Action::Kind::get:
        return code_.emit(thread_, Instruction::get, fetch(object));
      case Action::Kind::in_jvm:
        return store({Paths::kTable, number(2) - 1}, 0);
      case Action::Kind::collect:
        is_requested_ = true;
        return;
      case Action::Kind::count:
        jvm_counts_.at(number(0)) += action.numbers[1];
        return;
      case Action::Kind::checkpoint:
        return checkpoint(action);
      case Action::Kind::on_stack:  // Its mention alone has kept the object until now.
      case Action::Kind::end:
        return;
    }
  }

  Register fetch(Node node) { return paths_.fetch(thread_, node); }

  Register add(std::uint32_t type, std::uint32_t length) {
    newest_ = heap_.add(type, length);
    const std::uint64_t bytes = contents_.types.at(type).bytes(length);
    ++statistics_.allocations;
    statistics_.allocated_bytes += bytes;
    statistics_.largest_object_bytes = std::max(statistics_.largest_object_bytes, bytes);
    work_ += heap_[newest_].slots.size();
    return paths_.add(thread_, newest_);
  }

  Node make(std::uint32_t type, std::uint32_t length, Node target) {
    const Register held_target = fetch(target);
    const Register result = add(type, length);
    if (contents_.types[type].is_array()) {
      code_.emit(thread_, Instruction::new_array, result, type, length);
    } else if (contents_.types[type].is_reference()) {
      heap_.set_target(newest_, target);
      code_.emit(thread_, Instruction::new_reference, result, type, held_target);
    } else {
      code_.emit(thread_, Instruction::new_record, result, type);
    }
    return newest_;
  }

  Node clone(Node original) {
    const Register source = fetch(original);
    const Register result = add(heap_[original].type, heap_[original].length);
    for (std::uint32_t slot = 0; slot < heap_[original].slots.size(); ++slot)
      copy_slot({newest_, slot}, {original, slot});
    code_.emit(thread_, Instruction::clone, result, source);
    return newest_;
  }

  void store(Edge edge, Node value) {
    if (edge.slot >= heap_[edge.holder].slots.size()) return;  // The program's store threw.
    const Register holder = fetch(edge.holder);
    const Register source = fetch(value);
    paths_.store(thread_, edge, value);
    code_.emit(thread_, Instruction::store, holder, edge.slot, source);
    ++statistics_.stores;
  }

  // It goes in memmove's order, so an element that shifts has its new slot before it loses the old.
  void copy(Edge to, Edge from, std::uint32_t count) {
    const Register target = fetch(to.holder);
    const Register source = fetch(from.holder);
    for (std::uint32_t done = 0; done < count; ++done) {
      const std::uint32_t i = to.slot > from.slot ? count - 1 - done : done;
      copy_slot({to.holder, to.slot + i}, {from.holder, from.slot + i});
    }
    code_.emit(thread_, Instruction::copy, target, to.slot, source, from.slot, count);
    ++statistics_.stores;
  }

  void copy_slot(Edge to, Edge from) {
    ShadowSlot& source = heap_[from.holder].slots[from.slot];
    code_.before_read(thread_, source.uses);
    paths_.store_copy(thread_, to, source.target);
  }

  void end_round() {
    registers_.end_round();
    code_.end_round();
  }

  /// Returns what was alive before the paths were renewed, so that a checkpoint sees the replay at
  /// its worst.
  ShadowHeap::Survivors collect() {
    ShadowHeap::Survivors survivors = heap_.collect(registers_.contents());
    statistics_.peak_live_bytes = std::max(statistics_.peak_live_bytes, survivors.bytes);
    bytes_at_next_collection_ =
        statistics_.allocated_bytes +
        std::max(kLeastBytesPerCollection, statistics_.peak_live_bytes / 2 * 3);
    work_ = 0;
    // A collection also sweeps the free places, which stay as many as there have ever been.
    work_per_collection_ = std::max(
        {kLeastWorkPerCollection, 3 * survivors.objects_and_slots, heap_.objects().size() / 2});
    paths_.renew();
    paths_.settle(thread_);
    const std::uint64_t objects = std::reduce(survivors.by_type.begin(), survivors.by_type.end());
    most_roots_ = registers_.in_use() + objects / kObjectsPerRoot;
    registers_.allow_caches(objects / kObjectsPerRoot / 2);
    return survivors;
  }

  void checkpoint(const Action& action) {
    Checkpoint at{.allocated_bytes = statistics_.allocated_bytes,
                  .jvm_live_bytes = action.numbers[2],
                  .roots = registers_.in_use()};
    ShadowHeap::Survivors survivors = collect();
    at.live_bytes = survivors.bytes;
    at.is_requested = std::exchange(is_requested_, false);
    survivors.by_type[kJvmTableType] = 0;  // These arrays are no objects to the JVM.
    std::uint64_t most = 0;
    for (std::size_t type = 0; type < jvm_counts_.size(); ++type) {
      const std::uint64_t ours = survivors.by_type[type];
      const std::uint64_t theirs = std::exchange(jvm_counts_[type], 0);
      const std::uint64_t difference = std::max(ours, theirs) - std::min(ours, theirs);
      at.live_objects += ours;
      at.jvm_live_objects += theirs;
      at.differing_objects += difference;
      if (difference > most) at.most_differing_class = contents_.types[type].name;
      most = std::max(most, difference);
    }
    statistics_.checkpoints.push_back(at);
    statistics_.jvm_seen_bytes = action.numbers[0];
    statistics_.jvm_allocated_bytes = action.numbers[1];
  }

  Contents& contents_;
  Statistics& statistics_ = contents_.statistics;
  CodeWriter code_;
  ShadowHeap heap_{contents_.types};
  Registers registers_{heap_, code_, contents_.threads.size()};
  Paths paths_{heap_, registers_, code_, statistics_};
  std::vector<Node> nodes_;  // by name
  std::vector<std::uint64_t> jvm_counts_;
  Thread thread_ = 0;
  Node newest_ = 0;
  bool is_requested_ = false;
  std::uint64_t actions_ = 0;
  std::uint64_t most_roots_ = 0;
  std::uint64_t work_ = 0;  // actions and new slots, since the last collection
  std::uint64_t work_per_collection_ = kLeastWorkPerCollection;
  std::uint64_t bytes_at_next_collection_ = kLeastBytesPerCollection;
};

}  // namespace

Compiled compile(const Path& journal, const Path& trace, std::vector<std::string> command,
                 const std::function<void(double)>& on_progress) {
  constexpr double kFirstPassShare = 0.3;
  const Path rewritten = Path{journal}.concat(".rewritten");
  const Lookahead lookahead =
      look_ahead(journal, rewritten, [&](double share) { on_progress(kFirstPassShare * share); });
  if (lookahead.threads == 0) throw std::runtime_error{"the JVM ended before the recording began"};
  remove(journal);

  Compiled compiled{{std::move(command), lookahead.types}, lookahead.has_end};
  compiled.contents.threads.resize(lookahead.threads);
  TraceWriter file{trace};
  ForwardPass pass{lookahead, file, compiled.contents};
  consume_journal(rewritten, [&](const JournalBlock& block, double share) {
    for (const Action& action : block.actions) pass.act(action);
    on_progress(kFirstPassShare + (1 - kFirstPassShare) * share);
  });
  pass.finish();
  file.finish(compiled.contents);
  remove(rewritten);
  return compiled;
}

}  // namespace tessera::traces
