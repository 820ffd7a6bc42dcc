#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include <tessera/regions/object/address.hpp>

namespace tessera::internals {

/// An array of packed addresses.
struct LogBuffer {
  static constexpr std::size_t kCapacity = 511;

  Word size = 0;
  std::array<Word, kCapacity> storage;

  std::span<const Word> entries() const { return {storage.data(), size}; }
};

using LogBuffers = std::vector<std::unique_ptr<LogBuffer>>;

/// Hands whole buffers from the threads that fill them to the threads that read them, lock-free.
class BufferQueue : detail::NonCopyable {
 public:
  BufferQueue();
  ~BufferQueue();

  void push(std::unique_ptr<LogBuffer> buffer);

  /// Null if the queue is empty.
  std::unique_ptr<LogBuffer> pop();
  LogBuffers take_all();

  /// Exchanges the contents in constant time. Nobody else may be using either queue.
  void swap(BufferQueue& other) noexcept;

  /// A copy of every entry, for the verifier. Nobody else may be using the queue.
  std::vector<Word> entries();

  /// Counts each buffer as full, so that it bounds memory as well as work.
  std::size_t length() const {
    return buffers_.load(std::memory_order_relaxed) * LogBuffer::kCapacity;
  }

  std::size_t bytes() const { return buffers_.load(std::memory_order_relaxed) * sizeof(LogBuffer); }

 private:
  struct Stack;
  std::unique_ptr<Stack> stack_;
  std::atomic<std::size_t> buffers_ = 0;
};

/// One thread's way into a BufferQueue.
class BufferWriter {
 public:
  BufferWriter() = default;
  explicit BufferWriter(BufferQueue& queue) : queue_{&queue} {}

  void point_to(BufferQueue& queue) { queue_ = &queue; }

  /// True if that filled a buffer and handed it over.
  bool add(Word entry) {
    if (!buffer_) [[unlikely]]
      buffer_ = std::make_unique_for_overwrite<LogBuffer>();
    buffer_->storage[buffer_->size++] = entry;
    if (buffer_->size < LogBuffer::kCapacity) [[likely]]
      return false;
    flush();
    return true;
  }

  void flush() {
    if (buffer_) queue_->push(std::move(buffer_));
  }

 private:
  BufferQueue* queue_ = nullptr;
  std::unique_ptr<LogBuffer> buffer_;
};

}  // namespace tessera::internals
