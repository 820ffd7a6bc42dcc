#include <tessera/experiments/traces/compiler/paths.hpp>

namespace tessera::traces {
namespace {

// Past this height a climb gives up, so a long list costs a register for this many of its nodes.
constexpr std::uint32_t kHighestClimb = 512;

// A load from the middle of a long path leaves its register free, or leaves it as a milestone.
constexpr std::size_t kCachedLoads = 32;
constexpr std::size_t kLoadsPerMilestone = 512;

// In steps: how much worse a path is if its top will soon be gone.
constexpr std::uint32_t kBriefTopPenalty = 64;

// An orphan searches this many slots below its own, and may become this many tops.
constexpr std::size_t kLongestSearch = 4096;
constexpr std::size_t kMostHeirs = 16;
constexpr std::uint64_t kFirstPatience = 512;  // in actions

}  // namespace

Register Paths::add(Thread thread, Node node) {
  heap_[node].future = node == kTable ? Future::lasting : Future::brief;
  heap_[node].needs = 1;
  return registers_.take(thread, node);
}

void Paths::set_future(Node node, Future future) {
  heap_[node].future = future;
  if (future != Future::none) return;
  lose_need(node);
  note_if_orphan(node);
}

void Paths::gain_need(Node node) {
  while (node != 0 && heap_[node].needs++ == 0) node = heap_[node].parent.holder;
}

void Paths::lose_need(Node node) {
  for (; node != 0 && --heap_[node].needs == 0; node = heap_[node].parent.holder)
    registers_.release_all(node);
}

// The new parent gains before the old one loses, so a common ancestor keeps its registers.
void Paths::set_parent(Node node, Edge parent) {
  ShadowObject& object = heap_[node];
  const Node old = std::exchange(object.parent, parent).holder;
  if (parent.holder != 0) {
    ++heap_[parent.holder].children;
    if (object.needs != 0) gain_need(parent.holder);
    if (old == 0) registers_.make_caches(node);
  }
  if (old != 0) {
    --heap_[old].children;
    if (object.needs != 0) lose_need(old);
  }
}

Register Paths::fetch(Thread thread, Node node) {
  if (node == 0) return 0;
  path_.clear();
  Register found = 0;
  for (; (found = registers_.find(thread, node)) == 0; node = heap_[node].parent.holder) {
    if (node == 0) throw std::logic_error{"the trace compiler has lost an object"};
    path_.push_back(node);
  }
  registers_.read(thread, found);
  for (bool is_passing = false; !path_.empty(); path_.pop_back()) {
    const bool is_milestone = path_.size() % kLoadsPerMilestone == 0;
    const Register holder = found;
    found = load(thread, holder, path_.back(),
                 is_milestone ? Registers::Purpose::milestone : Registers::Purpose::cache);
    if (is_passing) registers_.release(holder);
    is_passing = !is_milestone && path_.size() > kCachedLoads;
  }
  return found;
}

Register Paths::load(Thread thread, Register holder, Node node, Registers::Purpose purpose) {
  const Edge parent = heap_[node].parent;
  code_.before_read(thread, heap_[parent.holder].slots[parent.slot].uses);
  const Register result = registers_.take(thread, node, purpose);
  code_.emit(thread, Instruction::load, result, heap_[node].type, holder, parent.slot);
  ++statistics_.loads;
  return result;
}

std::optional<Paths::Climb> Paths::climb(Node from, Node avoided) {
  for (std::uint32_t steps = 0; from != avoided && steps < kHighestClimb; ++steps) {
    const ShadowObject& object = heap_[from];
    if (object.parent.holder == 0)
      return object.needs != 0 ? std::optional{Climb{steps, from}} : std::nullopt;
    from = object.parent.holder;
  }
  return {};
}

bool Paths::is_better_parent(Node holder, Node child) {
  const auto cost = [&](Climb way) {
    return way.steps + (heap_[way.top].future == Future::lasting ? 0 : kBriefTopPenalty);
  };
  const std::optional<Climb> offered = climb(holder, child);
  if (!offered) return false;
  const std::optional<Climb> present = climb(heap_[child].parent.holder, child);
  return !present || cost(*offered) < cost(*present);
}

bool Paths::is_orphan(Node node) {
  const ShadowObject& object = heap_[node];
  return object.needs != 0 && object.parent.holder == 0 && object.future == Future::none;
}

void Paths::note_if_orphan(Node node) {
  if (is_orphan(node)) attempts_.push({actions_, kFirstPatience, node});
}

bool Paths::take_spare_parent(Node node, Node avoided) {
  const Edge parent = heap_[node].parent;
  return std::ranges::any_of(heap_[node].spare_parents, [&](Edge spare) {
    if (heap_.target_of(spare) != node || spare == parent) return false;
    const bool is_same_holder = node == avoided && spare.holder == parent.holder;
    if (!is_same_holder && !climb(spare.holder, avoided)) return false;
    set_parent(node, spare);
    return true;
  });
}

void Paths::make_top(Thread thread, Node node) {
  if (heap_[node].needs != 0 && heap_[node].first_register == 0) fetch(thread, node);
  set_parent(node, {});
}

void Paths::overwrite(Thread thread, Edge edge, Node value) {
  ShadowSlot& slot = heap_[edge.holder].slots[edge.slot];
  const Node old = slot.target;
  if (old != 0 && old != value && heap_[old].parent == edge && !take_spare_parent(old, old)) {
    make_top(thread, old);
    note_if_orphan(old);
  }
  code_.before_write(thread, slot.uses);
  slot.target = value;
}

void Paths::store(Thread thread, Edge edge, Node value) {
  store_copy(thread, edge, value);
  if (value == 0) return;
  ShadowObject& child = heap_[value];
  const Node parent = child.parent.holder;
  if (parent == 0 || parent == edge.holder || parent == kTable) return;
  if (!is_better_parent(edge.holder, value)) return;
  child.spare_parents.front() = child.parent;
  set_parent(value, edge);
}

// A top that has children could be the holder's own, and then only a climb rules out a cycle.
void Paths::store_copy(Thread thread, Edge edge, Node value) {
  overwrite(thread, edge, value);
  if (value == 0 || value == edge.holder || heap_[value].parent == edge) return;
  ShadowObject& child = heap_[value];
  if (child.parent.holder == 0 && (child.children == 0 || climb(edge.holder, value))) {
    set_parent(value, edge);
  } else {
    child.spare_parents = {edge, child.spare_parents.front()};
  }
}

void Paths::settle(Thread thread) {
  while (!attempts_.empty() && attempts_.top().due <= actions_) {
    const Attempt attempt = attempts_.top();
    attempts_.pop();
    if (!is_orphan(attempt.orphan) || take_spare_parent(attempt.orphan, attempt.orphan)) continue;
    const Node left = dissolve(thread, attempt.orphan);
    const std::uint64_t patience = std::max(attempt.patience, heap_[left].slots.size());
    if (is_orphan(left)) attempts_.push({actions_ + patience, patience + patience / 4, left});
  }
  ++actions_;
  registers_.flush_if_full(thread);
}

// The heirs are the nearest descendants that have a future and no other parent. Returns the top
// that is left in the orphan's place.
Node Paths::dissolve(Thread thread, Node orphan) {
  const auto for_each_needy_child = [&](Node holder, const auto& visit) {
    const std::vector<ShadowSlot>& slots = heap_[holder].slots;
    for (std::uint32_t slot = 0; slot < slots.size() && heap_[holder].needs != 0; ++slot) {
      const ShadowObject& child = heap_[slots[slot].target];
      if (child.needs != 0 && child.parent == Edge{holder, slot}) visit(slots[slot].target);
    }
  };
  std::vector<Node> heirs;
  std::vector<Node> unsearched{orphan};
  for (std::size_t slots = 0; !unsearched.empty();) {
    const Node holder = unsearched.back();
    if (holder != orphan) slots += heap_[holder].slots.size();
    if (slots > kLongestSearch) break;
    unsearched.pop_back();
    for_each_needy_child(holder, [&](Node child) {
      if (take_spare_parent(child, orphan)) return;
      (heap_[child].future != Future::none ? heirs : unsearched).push_back(child);
    });
  }
  if (unsearched.empty() && heirs.size() <= kMostHeirs) {
    for (const Node heir : heirs) make_top(thread, heir);
    return orphan;
  }
  // There are too many, so the register only moves down to where their paths part.
  while (is_orphan(orphan) && heap_[orphan].needs == 1) {
    for_each_needy_child(orphan, [&](Node child) {
      make_top(thread, child);
      orphan = child;
    });
  }
  return orphan;
}

// The search starts from the tops that are surest to be alive in the program.
void Paths::renew() {
  attempts_ = {};
  registers_.flush_with_milestones();
  std::vector<Node> tops = registers_.contents();
  std::erase(tops, 0);
  std::ranges::sort(tops, {},
                    [&](Node top) { return std::pair{-static_cast<int>(heap_[top].future), top}; });
  for (ShadowObject& object : heap_.objects()) {
    object.parent = {};
    object.children = object.needs = 0;
  }
  std::vector<Standing> standings(heap_.objects().size());
  for (const Node top : tops) {
    if (standings[top] == Standing::unreached) adopt_all_under(top, standings);
  }
  for (Node node = 1; node < heap_.objects().size(); ++node) {
    if (heap_[node].future != Future::none) gain_need(node);
  }
  for (const Node top : tops) {
    if (heap_[top].needs == 0 || heap_[top].parent.holder != 0) registers_.release_all(top);
    note_if_orphan(top);
  }
}

// An earlier top can be adopted with no cycle, because its tree is complete and lacks this one.
void Paths::adopt_all_under(Node top, std::span<Standing> standings) {
  const bool adopts_tops = heap_[top].future == Future::lasting;
  standings[top] = Standing::top;
  std::vector<Node> queue{top};
  heap_.breadth_first(queue, [&](Node node, ShadowObject& holder) {
    for (std::uint32_t slot = 0; slot < holder.slots.size(); ++slot) {
      const Node target = holder.slots[slot].target;
      if (target == 0 || target == top || standings[target] == Standing::child) continue;
      if (standings[target] == Standing::top && !adopts_tops) continue;
      heap_[target].parent = {node, slot};
      ++holder.children;
      if (std::exchange(standings[target], Standing::child) == Standing::unreached)
        queue.push_back(target);
    }
  });
}

}  // namespace tessera::traces
