#include <tessera/runtime/collectors/concurrent/copier.hpp>
#include <tessera/runtime/collectors/concurrent/healing.hpp>

namespace tessera::internals::concurrent {
namespace {

// Reading the clock costs as much as a heal, so only one in so many is timed.
constexpr std::size_t kHealsPerSample = 32;

/// The guards go up a moment before the flip, and come down a moment after the clearing.
bool is_guarded(Stage stage) { return stage >= Stage::copying && stage <= Stage::clearing; }

}  // namespace

/// One thread's. The pause that ends the trace destroys it.
struct Healing::Part final : CollectorPart {
  explicit Part(TraceState& state)
      : copier{state, Copier::kLargestInHaste}, grey{state.grey}, shared{state} {}

  ~Part() override {
    grey.flush();
    const std::scoped_lock lock{shared.mutex};
    shared.record.heals += heals;
    shared.record.healing += sampled * kHealsPerSample;
    shared.record.healed_bytes += copier.copied_bytes();
  }

  Address forward(Address object) {
    __builtin_prefetch(pointer_to(object - kHeaderSize), 1);
    __builtin_prefetch(pointer_to(object - kHeaderSize + kCacheLine));
    copier.refresh();
    return copier.forward(object, [&](Address, Header) { grey.add(pack(object)); });
  }

  Copier copier;
  BufferWriter grey;
  TraceState& shared;
  std::size_t heals = 0;
  Duration sampled{};
};

Healing::Part& Healing::own_part() {
  std::unique_ptr<CollectorPart>& part = running_mutator()->collector_part;
  if (!part) [[unlikely]]
    part = std::make_unique<Part>(shared_);
  return static_cast<Part&>(*part);
}

void Healing::hand_in(MutatorState& mutator) {
  if (mutator.collector_part) static_cast<Part&>(*mutator.collector_part).grey.flush();
}

// Once a candidate is known to be alive, later loads of it need not come here.
Address Healing::home_of(Address object, Stage stage) {
  if (!shared_.from.holds(object)) {
    shared_.generations.remembered().on_root(object);
    guard({object, object + 1}, false);
    return object;
  }
  if (stage == Stage::clearing) {
    const Header header = load_header(object);
    if (!header.is_forwarded()) fail("the program has reached an object that the trace missed");
    return header.forwardee(object);
  }
  Part& part = own_part();
  if (++part.heals % kHealsPerSample != 0) return part.forward(object);
  const auto start = Clock::now();
  const Address home = part.forward(object);
  part.sampled += Clock::now() - start;
  return home;
}

// The swap fails if another thread has healed the slot or stored to it, and either must stand. It
// is a release, like a store. The acquires of the stage pair with EvacuationCycle::enter.
Ref Healing::heal(Ref& slot, Ref value) {
  const Stage stage = shared_.stage.load(std::memory_order_acquire);
  if (!is_guarded(stage)) return value;
  race_point("heal");
  const Ref home = ref_to(home_of(target_of(value), stage));
  race_point("heal a slot");
  if (home != value) std::atomic_ref{slot}.compare_exchange_strong(value, home);
  return home;
}

// The stage is read before the slot. If the clearing has ended by then, the slot shows its result.
// The slot is left to that clearing, which tells the target's reach by the original.
Ref Healing::load_weak(const Ref& slot, WeakLoad kind) {
  const Stage stage = shared_.stage.load(std::memory_order_acquire);
  race_point();
  const Ref value = load_ref(slot);
  race_point("judge a reference");
  if (!is_guarded(stage) || !is_object(value)) return value;
  const Address target = target_of(value);
  if (!shared_.from.holds(target)) {
    if (kind == WeakLoad::get) shared_.generations.remembered().on_root(target);
    return value;
  }
  if (is_doomed(address_of(&slot), target, stage)) return Ref::null;
  return ref_to(kind == WeakLoad::get ? home_of(target, stage)
                                      : load_header(target).forwardee(target));
}

// While the reviving goes on, a reference that needs no more than that can still keep its target.
bool Healing::is_doomed(Address reference, Address target, Stage stage) const {
  const Reach needed = reach_needed_by(load_header(reference).layout().role);
  if (stage == Stage::copying || (stage == Stage::reviving && needed != Reach::strong))
    return false;
  // A reference that is newer than the flip is not judged by this trace.
  RegionTable& regions = shared_.toolkit.regions;
  const bool is_new = !shared_.from.holds(reference) &&
                      regions.load_kind(regions.geometry().index_of(reference)) == RegionKind::eden;
  return !is_new && shared_.from.reach(target) < needed;
}

void Healing::heal_root(Ref& root) {
  if (shared_.from.holds(target_of(root))) {
    root = ref_to(own_part().forward(target_of(root)));
  } else {
    shared_.generations.remembered().on_root(target_of(root));
  }
}

}  // namespace tessera::internals::concurrent
