#pragma once

// Iterators that stay good while objects move. Each has a root of its container and an index, and
// finds its element anew at each use.

#include <iterator>

#include <tessera/runtime/mutators/field.hpp>
#include <tessera/runtime/roots/thread_roots.hpp>

namespace tessera::internals {

/// Reads a root that someone else owns.
template <class T>
class BorrowedRoot : public Handle<BorrowedRoot<T>, T> {
 public:
  BorrowedRoot() = default;
  explicit BorrowedRoot(const Ref& slot) : slot_{&slot} {}

  Ref ref() const {
    checks::can_access_heap();
    return access::load(*slot_);
  }

 private:
  const Ref* slot_ = nullptr;
};

/// Stands for a Field in a container, wherever that container moves. `find()` gives the Field.
template <class Find, class T>
class Element : public Methods<Element<Find, T>, T> {
 public:
  explicit Element(Find find) : find_{find} {}
  Element(const Element&) = default;

  // These write the container and not this object, and so are const.
  // NOLINTBEGIN(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment)
  const Element& operator=(Ptr<T> value) const {
    find_() = value;
    return *this;
  }
  const Element& operator=(const Element& other) const { return *this = other.get(); }
  // NOLINTEND(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment)

  friend void swap(const Element& a, const Element& b) noexcept { std::swap(a.find_(), b.find_()); }

  Ref ref() const { return find_().ref(); }

 private:
  Find find_;
};

/// A temporary that is const can be bound by `auto&`, as loops are often written.
template <class T>
const T as_constant(T value) {
  return value;
}

/// How an iterator reads a sequence. `Holder` is a BorrowedRoot or a Ptr.
template <class Holder>
struct Position {
  using E = typename Holder::Target::Element;
  using Value = ValueOf<E>;

  Holder holder;
  std::size_t index = 0;

  E& operator()() const { return holder[index]; }
  E* arrow() const { return &holder[index]; }

  decltype(auto) read() const {
    if constexpr (kIsField<E>) {
      return as_constant(Element<Position, typename E::Target>{*this});
    } else {
      return holder[index];
    }
  }
};

/// `At` is a Position, or another type with its members.
template <class At>
class Iterator {
 public:
  using iterator_category = std::random_access_iterator_tag;
  using value_type = typename At::Value;
  using difference_type = std::ptrdiff_t;
  using reference = decltype(std::declval<At>().read());
  using pointer = void;

  Iterator() = default;
  explicit Iterator(At at) : at_{at} {}

  std::size_t index() const { return at_.index; }

  reference operator*() const { return at_.read(); }
  reference operator[](difference_type count) const { return *(*this + count); }
  auto operator->() const { return at_.arrow(); }

  Iterator& operator+=(difference_type count) {
    at_.index += static_cast<std::size_t>(count);
    return *this;
  }
  Iterator& operator-=(difference_type count) { return *this += -count; }
  Iterator& operator++() { return *this += 1; }
  Iterator& operator--() { return *this -= 1; }
  Iterator operator++(int) { return ++*this - 1; }
  Iterator operator--(int) { return --*this + 1; }
  friend Iterator operator+(Iterator at, difference_type count) { return at += count; }
  friend Iterator operator+(difference_type count, Iterator at) { return at += count; }
  friend Iterator operator-(Iterator at, difference_type count) { return at -= count; }

 private:
  At at_;
};

template <class A, class B>
std::ptrdiff_t operator-(const Iterator<A>& a, const Iterator<B>& b) {
  return static_cast<std::ptrdiff_t>(a.index() - b.index());
}

template <class A, class B>
bool operator==(const Iterator<A>& a, const Iterator<B>& b) {
  return a.index() == b.index();
}

template <class A, class B>
auto operator<=>(const Iterator<A>& a, const Iterator<B>& b) {
  return a.index() <=> b.index();
}

/// The iterator of a loop over a handle that is no root, such as a Field. It makes a root of its
/// own, and so ends with its scope as a Local does.
template <class At>
class LoopIterator : public Iterator<At>, detail::NonCopyable {
 public:
  explicit LoopIterator(Ref container) : LoopIterator{own_locals().push(container)} {}
  ~LoopIterator() {
    if (own_locals().top() != slot_ + 1)
      fail(
          "the begin() of a Field or a Ptr ended before a newer Local; put the container in a "
          "Local");
    own_locals().pop_to(slot_);
  }

 private:
  explicit LoopIterator(Ref* slot) : Iterator<At>{At{decltype(At::holder){*slot}}}, slot_{slot} {}
  static LocalStack& own_locals() { return ThreadRoots::running->locals; }

  Ref* slot_;
};

/// What the handles of arrays and containers share. T has `size()`.
template <class Self, class T, template <class> class At = Position>
class RangeMethods : public Handle<Self, T> {
 public:
  std::size_t size() const { return (*this)->size(); }
  bool empty() const { return size() == 0; }

  auto begin() const {
    if constexpr (RootHandle<Self>) {
      return iterator_at(0);
    } else {
      return LoopIterator<At<BorrowedRoot<T>>>{this->current()};
    }
  }
  auto end() const { return iterator_at(size()); }

 protected:
  /// That of a handle which is no root goes stale as a Ptr does. It can still be compared then.
  auto iterator_at(std::size_t index) const { return iterator_at(index, this->current()); }

  /// For after a call that may have moved this handle.
  auto iterator_at(std::size_t index, Ref container) const {
    if constexpr (RootHandle<Self>) {
      return Iterator{At<BorrowedRoot<T>>{BorrowedRoot<T>{this->self().slot()}, index}};
    } else {
      return Iterator{At<Ptr<T>>{Ptr<T>::from_ref(container), index}};
    }
  }
};

}  // namespace tessera::internals
