#include <boost/lockfree/queue.hpp>

#include <tessera/regions/errors.hpp>
#include <tessera/runtime/finalizers/f_queue.hpp>

namespace tessera {

struct FQueue::Handles {
  boost::lockfree::queue<std::size_t> queue{std::size_t{0}};
};

FQueue::FQueue() : handles_{std::make_unique<Handles>()} {}
FQueue::~FQueue() = default;

void FQueue::push(std::size_t handle) {
  queued_.fetch_add(1);
  if (!handles_->queue.push(handle)) fail("no native memory for the F-Queue");
  arrivals_.raise();
}

std::optional<std::size_t> FQueue::pop() {
  std::size_t handle = 0;
  if (!handles_->queue.pop(handle)) return std::nullopt;
  return handle;
}

}  // namespace tessera
