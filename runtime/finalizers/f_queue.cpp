#include <boost/lockfree/queue.hpp>
#include <boost/lockfree/spsc_queue.hpp>

#include <tessera/regions/errors.hpp>
#include <tessera/runtime/finalizers/f_queue.hpp>

namespace tessera::internals {

// Boost's unbounded queue never frees a node. So it carries whole batches, which are freed as they
// are used up.
struct FQueue::Handles {
  using Batch = boost::lockfree::spsc_queue<std::size_t, boost::lockfree::capacity<512>>;

  std::unique_ptr<Batch> oldest = std::make_unique<Batch>();  // the consumer's
  Batch* newest = oldest.get();                               // the producer's
  boost::lockfree::queue<Batch*> later{std::size_t{0}};
};

FQueue::FQueue() : handles_{std::make_unique<Handles>()} {}

FQueue::~FQueue() {
  handles_->later.consume_all([](const Handles::Batch* batch) { delete batch; });
}

void FQueue::push(std::size_t handle) {
  queued_.fetch_add(1);
  while (!handles_->newest->push(handle)) {
    handles_->newest = new (std::nothrow) Handles::Batch;
    if (handles_->newest == nullptr || !handles_->later.push(handles_->newest))
      fail("no native memory for the F-Queue");
  }
  arrivals_.raise();
}

// The producer has done with a batch once there is a later one, so that is asked first.
std::optional<std::size_t> FQueue::pop() {
  for (std::size_t handle = 0;;) {
    const bool is_closed = !handles_->later.empty();
    if (handles_->oldest->pop(handle)) return handle;
    Handles::Batch* next = nullptr;
    if (!is_closed || !handles_->later.pop(next)) return std::nullopt;
    handles_->oldest.reset(next);
  }
}

}  // namespace tessera::internals
