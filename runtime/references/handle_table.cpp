#include <tessera/runtime/references/handle_table.hpp>

namespace tessera {

std::size_t HandleTable::add(Mutator& m, Ptr<Object> object) {
  const Local rooted{m, object};
  for (std::size_t needed = 0;; slots_.reserve(m, needed)) {
    const std::scoped_lock lock{mutex_};
    if (free_.empty() && never_used_ < slots_.capacity()) free_.push_back(never_used_++);
    needed = never_used_ + 1;
    if (free_.empty()) continue;
    const std::size_t handle = free_.back();
    free_.pop_back();
    slots_[handle] = rooted;
    return handle;
  }
}

void HandleTable::remove(std::size_t handle) {
  slots_[handle] = nullptr;
  remove_later(handle);
}

void HandleTable::remove_later(std::size_t handle) {
  const std::scoped_lock lock{mutex_};
  free_.push_back(handle);
}

}  // namespace tessera
