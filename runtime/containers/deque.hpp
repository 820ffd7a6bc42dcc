#pragma once

#include <tessera/runtime/containers/elements.hpp>

namespace tessera::internals {

/// A queue with two ends, in a ring whose length is a power of two. E is anything that an Array can
/// hold. The members for a program are those of its handles, below.
template <class E>
class Deque {
 public:
  using Element = E;

  std::size_t size() const { return size_; }
  std::size_t capacity() const { return ring_ ? ring_->size() : 0; }

  E& operator[](std::size_t index) {
    checks::index_in_bounds(index, size_);
    Array<E>& ring = *ring_;
    return ring.data()[(head_ + index) & (ring.size() - 1)];
  }

 private:
  template <class, class>
  friend class Methods;
  template <class, class>
  friend class SequenceMethods;

  static void set_capacity(Mutator& m, const Local<Deque>& deque, std::size_t least) {
    const Local ring{m, m.make_array<E>(std::bit_ceil(std::max<std::size_t>(least, 4)))};
    if (deque->ring_) {
      const std::size_t before_wrap = std::min(deque->size(), deque->capacity() - deque->head_);
      m.copy(ring, 0, deque->ring_, deque->head_, before_wrap);
      m.copy(ring, before_wrap, deque->ring_, 0, deque->size_ - before_wrap);
    }
    deque->ring_ = ring;
    deque->head_ = 0;
  }

  static void make_room(Mutator& m, const Local<Deque>& deque, std::size_t size) {
    if (size > deque->capacity()) set_capacity(m, deque, size);
  }

  E& push_last() { return (*this)[size_++]; }

  E& push_first() {
    head_ = static_cast<Word>((head_ - 1) & (capacity() - 1));
    ++size_;
    return (*this)[0];
  }

  void pop_last() {
    clear_element((*this)[size() - 1]);
    --size_;
  }

  void pop_first() {
    clear_element((*this)[0]);
    head_ = static_cast<Word>((head_ + 1) & (capacity() - 1));
    --size_;
  }

  void drop_elements() {
    ring_ = nullptr;
    head_ = size_ = 0;
  }

  Field<Array<E>> ring_;
  Word head_ = 0;
  Word size_ = 0;

 public:
  using Traced = Fields<&Deque::ring_>;
  static constexpr Role kRole = Role::plain;
};

template <class Self, class E>
class Methods<Self, Deque<E>> : public SequenceMethods<Self, Deque<E>> {
 public:
  template <ValueForElement<E> V = ValueOf<E>>
  void push_back(Mutator& m, V&& value) const {
    check_call<Self, V>(value);
    this->template add_one<E>(m, value_for<E>(value),
                              [](Deque<E>& deque) -> E& { return deque.push_last(); });
  }

  template <ValueForElement<E> V = ValueOf<E>>
  void push_front(Mutator& m, V&& value) const {
    check_call<Self, V>(value);
    this->template add_one<E>(m, value_for<E>(value),
                              [](Deque<E>& deque) -> E& { return deque.push_first(); });
  }

  /// These add an element of zeroes. Like a Ptr, the result is valid until the next call that may
  /// collect.
  E& emplace_back(Mutator& m) const { return this->with_room(m)->push_last(); }
  E& emplace_front(Mutator& m) const { return this->with_room(m)->push_first(); }

  void pop_back() const { (*this)->pop_last(); }
  void pop_front() const { (*this)->pop_first(); }

  void shrink_to_fit(Mutator& m) const {
    const Local deque{m, this->get()};
    m.poll();
    if (2 * deque.size() < deque->capacity()) Deque<E>::set_capacity(m, deque, deque.size());
  }
};

}  // namespace tessera::internals
