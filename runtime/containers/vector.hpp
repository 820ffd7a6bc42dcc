#pragma once

#include <tessera/runtime/containers/elements.hpp>

namespace tessera::internals {

/// A growing array. E is anything that an Array can hold. The members for a program are those of
/// its handles, below.
template <class E>
class Vector {
 public:
  using Element = E;

  std::size_t size() const { return size_; }
  std::size_t capacity() const { return elements_ ? elements_->size() : 0; }

  E& operator[](std::size_t index) {
    checks::index_in_bounds(index, size_);
    return elements_->data()[index];
  }

 private:
  template <class, class>
  friend class Methods;
  template <class, class>
  friend class SequenceMethods;

  static void set_capacity(Mutator& m, const Local<Vector>& vector, std::size_t capacity) {
    const Local elements{m, m.make_array<E>(capacity)};
    if (vector->elements_) m.copy(elements, 0, vector->elements_, 0, vector->size_);
    vector->elements_ = elements;
  }

  static void make_room(Mutator& m, const Local<Vector>& vector, std::size_t size) {
    if (size > vector->capacity())
      set_capacity(m, vector, std::max({size, 2 * vector->size(), std::size_t{4}}));
  }

  static void truncate(Mutator& m, const Local<Vector>& vector, std::size_t size) {
    while (vector->size_ > size) {
      vector->pop();
      if (vector->size_ % kElementsBetweenPolls == 0) m.poll();
    }
  }

  E& push() { return elements_->data()[size_++]; }

  void pop() {
    clear_element((*this)[size() - 1]);
    --size_;
  }

  void drop_elements() {
    elements_ = nullptr;
    size_ = 0;
  }

  Field<Array<E>> elements_;
  Word size_ = 0;

 public:
  using Traced = Fields<&Vector::elements_>;
  static constexpr Role kRole = Role::plain;
};

template <class Self, class E>
class Methods<Self, Vector<E>> : public SequenceMethods<Self, Vector<E>> {
 public:
  std::size_t capacity() const { return (*this)->capacity(); }

  /// The array that has the elements at its start, until the capacity changes. It may be null.
  Ptr<Array<E>> storage() const { return (*this)->elements_; }

  template <ValueForElement<E> V = ValueOf<E>>
  [[gnu::always_inline]] void push_back(Mutator& m, V&& value) const {
    check_call<Self, V>(value);
    this->template add_one<E>(m, value_for<E>(value),
                              [](Vector<E>& vector) -> E& { return vector.push(); });
  }

  /// Adds an element of zeroes. Like a Ptr, the result is valid until the next call that may
  /// collect.
  E& emplace_back(Mutator& m) const { return this->with_room(m)->push(); }

  void pop_back() const { (*this)->pop(); }

  void reserve(Mutator& m, std::size_t capacity) const {
    const Local vector{m, this->get()};
    m.poll();
    if (capacity > vector.capacity()) Vector<E>::set_capacity(m, vector, capacity);
  }

  void shrink_to_fit(Mutator& m) const {
    const Local vector{m, this->get()};
    m.poll();
    if (vector.size() < vector.capacity()) Vector<E>::set_capacity(m, vector, vector.size());
  }

  /// New elements are zeroes, or null.
  void resize(Mutator& m, std::size_t size) const {
    const Local vector{m, this->get()};
    m.poll();
    Vector<E>::make_room(m, vector, size);
    Vector<E>::truncate(m, vector, size);
    vector->size_ = static_cast<Word>(size);
  }

  /// These give the iterator at the place of the change, and throw std::out_of_range.
  template <class At, ValueForElement<E> V = ValueOf<E>>
  auto insert(Mutator& m, const Iterator<At>& before, V&& value) const {
    check_call<Self, V>(value);
    const std::size_t index = before.index();
    const Local vector{m, this->get()};
    const Held<E> held{m, value_for<E>(value)};
    require_index(index, vector.size(), vector.size() + 1);
    vector.emplace_back(m);
    m.copy(vector->elements_, index + 1, vector->elements_, index, vector.size() - 1 - index);
    vector[index] = held.get();
    return this->iterator_at(index, vector.ref());
  }

  template <class A, class B>
  auto erase(Mutator& m, const Iterator<A>& first, const Iterator<B>& last) const {
    const std::size_t begin = first.index();
    const std::size_t end = last.index();
    const Local vector{m, this->get()};
    require_index(end, vector.size(), vector.size() + 1);
    require_index(begin, vector.size(), end + 1);
    m.poll();
    if (begin != end) m.copy(vector->elements_, begin, vector->elements_, end, vector.size() - end);
    Vector<E>::truncate(m, vector, vector.size() - (end - begin));
    return this->iterator_at(begin, vector.ref());
  }

  template <class At>
  auto erase(Mutator& m, const Iterator<At>& position) const {
    return erase(m, position, position + 1);
  }

  /// The others keep their order. `test` must not collect. Returns how many went.
  template <class Test>
  std::size_t erase_if(Mutator& m, Test test) const {
    const Local vector{m, this->get()};
    const std::size_t size = vector.size();
    std::size_t kept = 0;
    for (std::size_t i = 0; i < size; ++i) {
      if (i % kElementsBetweenPolls == 0) m.poll();
      if (!test(std::as_const(vector[i]))) vector[kept++] = vector[i];
    }
    Vector<E>::truncate(m, vector, kept);
    return size - kept;
  }
};

}  // namespace tessera::internals
