#include <tessera/runtime/references/discovery.hpp>

namespace tessera::internals {

void Discovery::begin(TraceRules rules) {
  rules_ = rules;
  oldest_soft_kept_.store(SoftPolicy::kKeepNone, std::memory_order_relaxed);
}

std::size_t Discovery::end() {
  found_.take_all();
  ephemerons_.take_all();
  finalizers_.take_all();
  while (free_some()) {
  }
  return cleared_.exchange(0, std::memory_order_relaxed);
}

void Discovery::Finder::flush() {
  found_.flush();
  ephemerons_.flush();
  finalizers_.flush();
}

Discovery::Finder::~Finder() {
  flush();
  std::uint64_t oldest = shared_.oldest_soft_kept();
  while (oldest_soft_kept_ < oldest && !shared_.oldest_soft_kept_.compare_exchange_weak(
                                           oldest, oldest_soft_kept_, std::memory_order_relaxed)) {
  }
}

bool Discovery::Finder::is_strong_here(Address reference, Role role, Reach own_reach) {
  if (role == Role::class_anchor) return !shared_.rules_.unloads_classes;
  if (role != Role::soft || own_reach != Reach::strong) return false;
  const std::uint64_t last_use = pointer_to<SoftReference>(reference)->last_use();
  if (last_use < shared_.rules_.soft_cutoff) return false;
  oldest_soft_kept_ = std::min(oldest_soft_kept_, last_use);
  return true;
}

}  // namespace tessera::internals
