#include <algorithm>
#include <utility>

#include <tessera/runtime/roots/host_root_table.hpp>

namespace tessera::internals {
namespace {

using Slots = std::vector<std::span<Ref>>;

void remove_overlaps(Slots& slots, std::span<ThreadRoots* const> threads) {
  std::ranges::sort(slots, {}, &std::span<Ref>::data);
  for (const ThreadRoots* thread : threads) {
    const auto first_from = [&](const Ref* slot) {
      return std::ranges::lower_bound(slots, slot, std::less<const Ref*>{}, &std::span<Ref>::data);
    };
    slots.erase(first_from(thread->locals.slots().data()), first_from(thread->locals.end()));
  }
  std::size_t merged = 0;
  for (const std::span next : slots) {
    Ref* const end = merged == 0 ? nullptr : std::to_address(slots[merged - 1].end());
    if (std::less{}(end, next.data())) {
      slots[merged++] = next;
    } else {
      slots[merged - 1] = {slots[merged - 1].data(), std::max(end, std::to_address(next.end()))};
    }
  }
  slots.resize(merged);
}

}  // namespace

// A few words are not worth an entry. A second naming of the same stack is given none either.
void RootVisitor::visit_stack(std::span<Ref> slots, std::size_t unchanged) {
  if (slots.size() <= HostStack::kBlock || stacks_.contains(slots.data())) return visit(slots);
  auto earlier = earlier_stacks_.extract(slots.data());
  std::shared_ptr<HostStack>& stack = stacks_[slots.data()];
  stack = earlier ? std::move(earlier.mapped()) : std::make_shared<HostStack>();
  stack->update(slots, unchanged);
}

HostRootTable::Place HostRootTable::add(Scanner scanner) {
  const std::scoped_lock lock{mutex_};
  return scanners_.insert(scanners_.end(), std::move(scanner));
}

void HostRootTable::remove(Place place) {
  const std::scoped_lock lock{mutex_};
  scanners_.erase(place);
}

std::size_t HostRootTable::size() {
  const std::scoped_lock lock{mutex_};
  return scanners_.size();
}

void HostRootTable::gather(Range heap) {
  for (Scanner& scanner : scanners_) {
    RootVisitor& visitor = scanner.visitor;
    visitor.found_.clear();
    visitor.earlier_stacks_ = std::exchange(visitor.stacks_, {});
    scanner.scan(visitor);
    visitor.earlier_stacks_.clear();
    const auto check = [&](const Ref* slot) {
      if (heap.contains(address_of(slot)))
        fail("the scanner \"" + scanner.name + "\" named a slot that lies in the heap");
    };
    for (const std::span slots : visitor.found_) check(slots.data());
    for (const auto& [start, stack] : visitor.stacks_) check(start);
  }
}

Slots HostRootTable::slots(RootScope scope, std::span<ThreadRoots* const> threads) const {
  Slots slots;
  for (const Scanner& scanner : scanners_)
    std::ranges::copy(scanner.visitor.found_, std::back_inserter(slots));
  for_each_stack([&](const auto& stack) {
    scope == RootScope::all ? slots.push_back(stack->slots()) : stack->list_recent(slots);
  });
  remove_overlaps(slots, threads);
  return slots;
}

void HostRootTable::for_each(const std::function<void(const std::string&, Ref)>& use) const {
  for (const Scanner& scanner : scanners_) {
    const auto use_all = [&](std::span<Ref> slots) {
      for (const Ref ref : slots) use(scanner.name, ref);
    };
    std::ranges::for_each(scanner.visitor.found_, use_all);
    for (const auto& [start, stack] : scanner.visitor.stacks_) use_all(stack->slots());
  }
}

void HostRootTable::for_each_stack(
    const std::function<void(const std::shared_ptr<HostStack>&)>& use) const {
  for (const Scanner& scanner : scanners_) {
    for (const auto& [start, stack] : scanner.visitor.stacks_) use(stack);
  }
}

void HostRootTable::review(RememberedSets& sets) {
  for_each_stack([&](const auto& stack) { stack->review(sets, blocks_by_batch_); });
}

void HostRootTable::refresh_copies() {
  for_each_stack([](const auto& stack) { stack->refresh_copies(); });
}

void HostRootTable::verify_copies() const {
  for (const Scanner& scanner : scanners_) {
    for (const auto& [start, stack] : scanner.visitor.stacks_) {
      if (const std::optional<std::size_t> slot = stack->find_stale_copy())
        fail("the scanner \"" + scanner.name + "\" called slot " + std::to_string(*slot) +
             " of a stack unchanged, but it has been written");
    }
  }
}

void HostRootTable::recall(std::size_t batch) {
  if (std::exchange(blocks_by_batch_[batch], 0) == 0) return;
  for_each_stack([&](const auto& stack) { stack->recall(rank_of_batch(batch)); });
}

void HostRootTable::begin_scan() {
  unscanned_.clear();
  for_each_stack([&](const auto& stack) { unscanned_.emplace_back(stack)->begin_scan(); });
  is_scanning_.store(!unscanned_.empty());
}

void HostRootTable::end_scan() {
  for (const auto& stack : std::exchange(unscanned_, {})) stack->end_scan();
  is_scanning_.store(false);
}

bool HostRootTable::scan_some(const std::function<bool(HostStack&)>& step) {
  if (!is_scanning()) return false;
  const std::scoped_lock lock{mutex_};
  while (!unscanned_.empty() && !step(*unscanned_.back())) unscanned_.pop_back();
  is_scanning_.store(!unscanned_.empty());
  return !unscanned_.empty();
}

bool HostRootTable::take_some(std::vector<Ref>& found) {
  return scan_some([&](HostStack& stack) { return stack.take_some(found); });
}

bool HostRootTable::remember_some(RegionView<const Rank> ranks) {
  return scan_some([&](HostStack& stack) { return stack.remember_some(ranks, blocks_by_batch_); });
}

}  // namespace tessera::internals
