#pragma once

// What the containers share: how a value gets into an element, and how it leaves. Each has a
// `kRole`, as the runtime's own types do, which forbids a clone that would share its storage.

#include <stdexcept>

#include <tessera/runtime/mutators/roots.hpp>

namespace tessera::internals {

/// A long operation polls after this many elements.
inline constexpr std::size_t kElementsBetweenPolls = 1024;

/// For a container's member that may collect. `Self` is the handle that it was called on.
template <class Self, class... Args>
void check_call(const std::remove_reference_t<Args>&... args) {
  static_assert(
      !(kIsField<Self> && (kIsPtr<Args> || ...)),
      "a temporary Ptr may have moved this Field: put the container or the value in a Local");
  check_arguments<Args...>(args...);
}

template <class V, class E>
concept ValueForElement = std::convertible_to<V, ValueOf<E>>;

template <class E>
ValueOf<E> value_for(const auto& given) {
  static_assert(
      kIsField<E> || std::is_trivially_copyable_v<E>,
      "a struct with Fields has no value outside the heap: call emplace_back(m), and fill it in");
  return static_cast<ValueOf<E>>(given);
}

/// Keeps the value for an element across a collection.
template <class E>
class Held {
 public:
  Held(Mutator& /*m*/, const E& value) : value_{value} {}
  const E& get() const { return value_; }

 private:
  E value_;
};

template <class T>
class Held<Field<T>> : public Local<T> {
 public:
  using Local<T>::Local;
};

/// A place that is not in use must keep nothing alive, and is zero when it comes into use again.
template <class E>
void clear_element(E& element) {
  alignas(E) static constexpr std::array<std::byte, sizeof(E)> kZeroes{};
  const void* const zeroes = kZeroes.data();
  element = *static_cast<const E*>(zeroes);
}

inline void require_index(std::size_t index, std::size_t size) {
  if (index < size) return;
  throw std::out_of_range{"index " + std::to_string(index) + " is outside a container of " +
                          std::to_string(size)};
}

/// What the handles of a Vector and a Deque share.
template <class Self, class T>
class SequenceMethods : public RangeMethods<Self, T> {
 public:
  auto& front() const { return (*this)[0]; }
  auto& back() const { return (*this)[this->size() - 1]; }

  auto& at(std::size_t index) const {
    require_index(index, this->size());
    return (*this)[index];
  }

  /// Unlike the standard's, it gives up the capacity too, and so takes constant time.
  void clear() const { (*this)->drop_elements(); }

 protected:
  /// Gives the container room for one more, and keeps the value safe meanwhile.
  template <class E, class Add>
  [[gnu::always_inline]] void add_one(Mutator& m, const ValueOf<E>& value, Add add) const {
    if (T& container = **this; container.size() < container.capacity()) [[likely]] {
      add(container) = value;
    } else {
      grow_and_add<E>(m, this->get(), value, add);
    }
    m.poll();
  }

 private:
  template <class E, class Add>
  [[gnu::noinline]] static void grow_and_add(Mutator& m, Ptr<T> full, ValueOf<E> value, Add add) {
    const Local container{m, full};
    const Held<E> held{m, value};
    T::make_room(m, container, container->size() + 1);
    add(*container) = held.get();
  }
};

}  // namespace tessera::internals
