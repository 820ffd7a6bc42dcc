#pragma once

#include <optional>

#include <tessera/runtime/containers/deque.hpp>
#include <tessera/runtime/objects/monitor.hpp>

namespace tessera::internals {

/// Passes Fields or plain data between any threads, in order. Its own monitor guards it, so a
/// thread that waits delays no pause.
template <class E>
class BlockingQueue {
 public:
  BlockingQueue() = default;
  explicit BlockingQueue(std::size_t capacity) : capacity_{std::max<std::size_t>(capacity, 1)} {}

 private:
  template <class, class>
  friend class Methods;

  enum Side : std::uint8_t { pushing, popping };

  std::size_t size() const { return items_ ? items_.size() : 0; }
  bool holds_up(Side side) const {
    return !is_closed_ && size() == (side == popping ? 0 : capacity_);
  }

  static void wait(Mutator& m, const Local<BlockingQueue>& queue, Side side, Duration timeout) {
    if (!queue->holds_up(side)) return;
    const auto start = Clock::now();
    for (Duration left = timeout; queue->holds_up(side) && left > Duration{};
         left = timeout - (Clock::now() - start)) {
      ++queue->waiting_[side];
      wait_on_monitor(m, queue, left);
      --queue->waiting_[side];
    }
  }

  // Both sides wait on one monitor. If both have threads there, waking one might wake the wrong
  // one.
  static void wake(Mutator& m, const Local<BlockingQueue>& queue, Side side) {
    if (queue->waiting_[side] == 0) return;
    queue->waiting_[1 - side] == 0 ? notify_one(m, queue) : notify_all(m, queue);
  }

  Field<Deque<E>> items_;
  std::size_t capacity_ = ~std::size_t{0};
  std::array<std::uint32_t, 2> waiting_{};
  bool is_closed_ = false;

 public:
  using Traced = Fields<&BlockingQueue::items_>;
  static constexpr Role kRole = Role::plain;
};

template <class Self, class E>
class Methods<Self, BlockingQueue<E>> : public Handle<Self, BlockingQueue<E>> {
  using Queue = BlockingQueue<E>;

 public:
  /// Waits for room. False if the queue is closed, or if the time ran out.
  template <ValueForElement<E> V = ValueOf<E>>
  bool push(Mutator& m, V&& value, Duration timeout = Duration::max()) const {
    check_call<Self, V>(value);
    const Local queue{m, this->get()};
    const Held<E> held{m, value_for<E>(value)};
    m.poll();
    const Synchronized lock{m, queue};
    Queue::wait(m, queue, Queue::pushing, timeout);
    if (queue->is_closed_ || queue->holds_up(Queue::pushing)) return false;
    try {
      if (!queue->items_) queue->items_ = m.make<Deque<E>>();
      Local{m, queue->items_}.push_back(m, held.get());
    } catch (const OutOfMemory&) {
      // The room that this thread was woken for is still there.
      Queue::wake(m, queue, Queue::pushing);
      throw;
    }
    Queue::wake(m, queue, Queue::popping);
    return true;
  }

  /// Waits for an item. Nothing if the queue is closed and empty, or if the time ran out.
  std::optional<ValueOf<E>> pop(Mutator& m, Duration timeout = Duration::max()) const {
    const Local queue{m, this->get()};
    m.poll();
    const Synchronized lock{m, queue};
    Queue::wait(m, queue, Queue::popping, timeout);
    if (queue->size() == 0) return std::nullopt;
    Queue::wake(m, queue, Queue::pushing);
    const ValueOf<E> item = queue->items_.front();
    queue->items_.pop_front();
    return item;
  }

  /// No push succeeds after this, and what is in the queue can still be popped.
  void close(Mutator& m) const {
    const Local queue{m, this->get()};
    const Synchronized lock{m, queue};
    queue->is_closed_ = true;
    notify_all(m, queue);
  }

  std::size_t size(Mutator& m) const {
    const Local queue{m, this->get()};
    const Synchronized lock{m, queue};
    return queue->size();
  }
};

}  // namespace tessera::internals
