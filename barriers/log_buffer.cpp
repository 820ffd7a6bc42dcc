#include <boost/lockfree/stack.hpp>

#include <tessera/barriers/log_buffer.hpp>
#include <tessera/regions/errors.hpp>
#include <tessera/regions/sharing.hpp>

namespace tessera::internals {

// The stack's sequentially consistent exchanges publish each buffer's contents.
struct BufferQueue::Stack {
  boost::lockfree::stack<LogBuffer*> buffers{std::size_t{0}};
};

BufferQueue::BufferQueue() : stack_{std::make_unique<Stack>()} {}

BufferQueue::~BufferQueue() {
  while (pop()) {
  }
}

void BufferQueue::push(std::unique_ptr<LogBuffer> buffer) {
  thread_sharing.atomics += 3;  // the count, the stack and its spare nodes
  buffers_.fetch_add(1, std::memory_order_relaxed);
  if (!stack_->buffers.push(buffer.release())) fail("no native memory for a log buffer");
}

std::unique_ptr<LogBuffer> BufferQueue::pop() {
  LogBuffer* buffer = nullptr;
  if (!stack_->buffers.pop(buffer)) return nullptr;
  buffers_.fetch_sub(1, std::memory_order_relaxed);
  return std::unique_ptr<LogBuffer>{buffer};
}

LogBuffers BufferQueue::take_all() {
  LogBuffers all;
  stack_->buffers.consume_all_atomic([&](LogBuffer* buffer) { all.emplace_back(buffer); });
  buffers_.fetch_sub(all.size(), std::memory_order_relaxed);
  return all;
}

void BufferQueue::swap(BufferQueue& other) noexcept {
  stack_.swap(other.stack_);
  buffers_.store(other.buffers_.exchange(buffers_.load()));
}

std::vector<Word> BufferQueue::entries() {
  std::vector<Word> all;
  for (auto& buffer : take_all()) {
    all.insert(all.end(), buffer->entries().begin(), buffer->entries().end());
    push(std::move(buffer));
  }
  return all;
}

}  // namespace tessera::internals
