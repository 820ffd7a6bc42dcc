#include <algorithm>

#include <tessera/runtime/roots/host_root_table.hpp>

namespace tessera {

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
  slots_.clear();
  for (Scanner& scanner : scanners_) {
    scanner.visitor.found_.clear();
    scanner.scan(scanner.visitor);
    for (const std::span slots : scanner.visitor.found_) {
      if (heap.contains(address_of(slots.data())))
        fail("the scanner \"" + scanner.name + "\" named a slot that lies in the heap");
      slots_.push_back(slots);
    }
  }
  std::ranges::sort(slots_, {}, &std::span<Ref>::data);
  for (const ThreadRoots* thread : threads) {
    const auto first_from = [&](const Ref* slot) {
      return std::ranges::lower_bound(slots_, slot, std::less<const Ref*>{}, &std::span<Ref>::data);
    };
    slots_.erase(first_from(thread->locals.slots().data()), first_from(thread->locals.end()));
  }
  merge_overlaps();
}

void HostRootTable::merge_overlaps() {
  std::size_t merged = 0;
  for (const std::span next : slots_) {
    Ref* const end = merged == 0 ? nullptr : std::to_address(slots_[merged - 1].end());
    if (std::less{}(end, next.data())) {
      slots_[merged++] = next;
    } else {
      slots_[merged - 1] = {slots_[merged - 1].data(), std::max(end, std::to_address(next.end()))};
    }
  }
  slots_.resize(merged);
}

void HostRootTable::for_each(const std::function<void(const std::string&, Ref)>& use) const {
  for (const Scanner& scanner : scanners_) {
    for (const std::span slots : scanner.visitor.found_) {
      for (const Ref ref : slots) use(scanner.name, ref);
    }
  }
}

}  // namespace tessera
