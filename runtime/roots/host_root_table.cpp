#include <algorithm>
#include <utility>

#include <tessera/runtime/roots/host_root_table.hpp>

namespace tessera {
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

void RootVisitor::begin() {
  found_.clear();
  earlier_stacks_ = std::exchange(stacks_, {});
}

// A few words are not worth an entry. A second naming of the same stack is given none either.
void RootVisitor::visit_stack(std::span<Ref> slots, std::size_t unchanged) {
  if (slots.size() <= Stack::kBlock || stacks_.contains(slots.data())) return visit(slots);
  auto earlier = earlier_stacks_.extract(slots.data());
  Stack& stack =
      earlier ? stacks_.insert(std::move(earlier)).position->second : stacks_[slots.data()];
  const std::size_t first_changed =
      std::min({unchanged, slots.size(), stack.slots.size()}) / Stack::kBlock;
  stack.slots = slots;
  std::vector<std::size_t>& recent = stack.recent_blocks;
  recent.erase(std::ranges::lower_bound(recent, first_changed), recent.end());
  for (std::size_t block = first_changed; block * Stack::kBlock < slots.size(); ++block)
    recent.push_back(block);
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

void HostRootTable::gather(std::span<ThreadRoots* const> threads, Range heap) {
  all_.clear();
  recent_.clear();
  for (Scanner& scanner : scanners_) {
    RootVisitor& visitor = scanner.visitor;
    visitor.begin();
    scanner.scan(visitor);
    std::ranges::copy(visitor.found_, std::back_inserter(recent_));
    for (const auto& [start, stack] : visitor.stacks_) {
      visitor.found_.push_back(stack.slots);
      for (const std::size_t block : stack.recent_blocks) recent_.push_back(stack.block(block));
    }
    for (const std::span slots : visitor.found_) {
      if (heap.contains(address_of(slots.data())))
        fail("the scanner \"" + scanner.name + "\" named a slot that lies in the heap");
      all_.push_back(slots);
    }
  }
  remove_overlaps(all_, threads);
  remove_overlaps(recent_, threads);
}

void HostRootTable::keep_recent_if(const std::function<bool(Address)>& keep) {
  const auto is_kept = [&](Ref ref) { return is_object(ref) && keep(target_of(ref)); };
  for (Scanner& scanner : scanners_) {
    for (auto& entry : scanner.visitor.stacks_) {
      RootVisitor::Stack& stack = entry.second;
      std::erase_if(stack.recent_blocks, [&](std::size_t block) {
        return std::ranges::none_of(stack.block(block), is_kept);
      });
    }
  }
}

void HostRootTable::for_each(const std::function<void(const std::string&, Ref)>& use) const {
  for (const Scanner& scanner : scanners_) {
    for (const std::span slots : scanner.visitor.found_) {
      for (const Ref ref : slots) use(scanner.name, ref);
    }
  }
}

}  // namespace tessera
