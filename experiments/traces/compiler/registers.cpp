#include <tessera/experiments/traces/compiler/registers.hpp>

namespace tessera::traces {
namespace {

// A thread gets this many at once, so that threads seldom write to the same cache line.
constexpr Register kRegistersPerGrant = 32;

// A full cache keeps what was used last, such as the end of a list that is growing.
constexpr std::uint64_t kSparedUses = 32;

}  // namespace

Register Registers::take(Thread thread, Node node, Purpose purpose) {
  Owner& owner = owners_[thread];
  if (owner.free.empty()) {
    registers_.resize(registers_.size() + kRegistersPerGrant, {.owner = thread});
    for (Register i = 1; i <= kRegistersPerGrant; ++i)
      owner.free.push(static_cast<Register>(registers_.size()) - i);
  }
  const Register index = owner.free.top();
  owner.free.pop();
  list_as_cache(index);
  owner.has_taken = true;
  ++owner.taken_since_flush;
  ++in_use_;

  Entry& entry = registers_[index];
  code_.before_write(thread, entry.uses);
  entry.node = node;
  entry.next = std::exchange(heap_[node].first_register, index);
  entry.purpose = purpose;
  entry.used_at = ++uses_;
  return index;
}

Register Registers::find(Thread thread, Node node) {
  Register shared = 0;
  for (Register index = heap_[node].first_register; index != 0; index = registers_[index].next) {
    if (owner_of(index) == thread) return index;
    if (heap_[node].parent.holder == 0 || registers_[index].purpose == Purpose::milestone)
      shared = index;
  }
  return shared;
}

// Most free registers are taken again at once, so emptying them waits for the end of the round.
void Registers::release(Register index) {
  Entry& entry = registers_[index];
  Register* link = &heap_[entry.node].first_register;
  while (*link != index) link = &registers_[*link].next;
  *link = entry.next;
  entry.node = 0;

  Owner& owner = owners_[entry.owner];
  owner.free.push(index);
  --owner.taken_since_flush;
  --in_use_;
  if (!std::exchange(entry.is_stale, true)) owner.stale.push_back(index);
}

void Registers::release_all(Node node) {
  while (heap_[node].first_register != 0) release(heap_[node].first_register);
}

void Registers::make_caches(Node node) {
  for (Register index = heap_[node].first_register; index != 0; index = registers_[index].next)
    list_as_cache(index);
}

void Registers::list_as_cache(Register index) {
  if (!std::exchange(registers_[index].is_listed, true))
    owners_[owner_of(index)].caches.push_back(index);
}

void Registers::release_if_spare(Register index) {
  const Entry& entry = registers_[index];
  if (entry.node == 0) return;
  const ShadowObject& object = heap_[entry.node];
  if (object.parent.holder != 0 || object.first_register != index || entry.next != 0)
    release(index);
}

void Registers::flush(Owner& owner, std::uint64_t spared_uses) {
  std::erase_if(owner.caches, [&](Register index) {
    Entry& entry = registers_[index];
    entry.is_listed = uses_ - entry.used_at < spared_uses;
    if (!entry.is_listed && entry.purpose == Purpose::cache) release_if_spare(index);
    return !entry.is_listed;
  });
  owner.taken_since_flush = 0;
}

void Registers::allow_caches(std::size_t count) {
  caches_per_thread_ =
      std::clamp(static_cast<std::ptrdiff_t>(count / owners_.size()), kFewestCaches, kMostCaches);
}

void Registers::flush_if_full(Thread thread) {
  if (owners_[thread].taken_since_flush > caches_per_thread_) flush(owners_[thread], kSparedUses);
}

void Registers::flush_with_milestones() {
  for (Register index = 0; index < registers_.size(); ++index) {
    registers_[index].purpose = Purpose::cache;
    release_if_spare(index);
  }
  for (Owner& owner : owners_) flush(owner);
}

void Registers::end_round() {
  for (Owner& owner : owners_) {
    if (!std::exchange(owner.has_taken, false)) flush(owner);
    for (const Register index : owner.stale) {
      Entry& entry = registers_[index];
      entry.is_stale = false;
      if (entry.node != 0) continue;
      code_.before_write(entry.owner, entry.uses);
      code_.emit(entry.owner, Instruction::forget, index);
    }
    owner.stale.clear();
  }
}

std::vector<Node> Registers::contents() const {
  std::vector<Node> nodes(registers_.size());
  std::ranges::transform(registers_, nodes.begin(), &Entry::node);
  return nodes;
}

}  // namespace tessera::traces
