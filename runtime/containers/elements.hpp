#pragma once

// What the containers share: how a value gets into an element, and how it leaves. Each has a
// `kRole`, as the runtime's own types do, which forbids a clone that would share its storage.

#include <stdexcept>

#include <tessera/runtime/classes/classes.hpp>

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

/// Native text can stand for a String, and is copied into the heap only to be stored.
template <class E, class Given>
concept TextFor = std::same_as<E, Field<String>> && std::convertible_to<Given, std::string_view> &&
                  !std::is_null_pointer_v<std::remove_cvref_t<Given>>;

template <class Given, class E>
concept ValueForElement = TextFor<E, Given> || std::convertible_to<Given, ValueOf<E>>;

/// A ValueOf<E>, or a string_view.
template <class E, class Given>
auto value_for(const Given& given) {
  static_assert(
      kIsField<E> || std::is_trivially_copyable_v<E>,
      "a struct with Fields has no value outside the heap: call emplace_back(m), and fill it in");
  if constexpr (TextFor<E, const Given&>) {
    return std::string_view{given};
  } else {
    return static_cast<ValueOf<E>>(given);
  }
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

  /// This one may collect.
  Held(Mutator& m, std::string_view text) : Local<T>{m, new_string(m, text)} {}
};

/// A place that is not in use must keep nothing alive, and is zero when it comes into use again.
template <class E>
void clear_element(E& element) {
  alignas(E) static constexpr std::array<std::byte, sizeof(E)> kZeroes{};
  const void* const zeroes = kZeroes.data();
  element = *static_cast<const E*>(zeroes);
}

/// `end` is the size, or one more where the place after the last element will do.
inline void require_index(std::size_t index, std::size_t size, std::size_t end) {
  if (index < end) return;
  throw std::out_of_range{"index " + std::to_string(index) + " is out of range for a size of " +
                          std::to_string(size)};
}

/// What the handles of a Vector and a Deque share.
template <class Self, class T>
class SequenceMethods : public RangeMethods<Self, T> {
 public:
  auto& front() const { return (*this)[0]; }
  auto& back() const { return (*this)[this->size() - 1]; }

  auto& at(std::size_t index) const {
    require_index(index, this->size(), this->size());
    return (*this)[index];
  }

  /// Unlike the standard's, it gives up the capacity too, and so takes constant time.
  void clear() const { (*this)->drop_elements(); }

 protected:
  /// The container, once it has room for one more.
  Ptr<T> with_room(Mutator& m) const {
    const Local container{m, this->get()};
    m.poll();
    T::make_room(m, container, container.size() + 1);
    return container.get();
  }

  /// Gives the container room for one more, and keeps the value safe meanwhile.
  template <class E, class Value, class Add>
  [[gnu::always_inline]] void add_one(Mutator& m, const Value& value, Add add) const {
    if constexpr (!TextFor<E, Value>) {
      if (T& container = **this; container.size() < container.capacity()) [[likely]] {
        add(container) = value;
        return m.poll();
      }
    }
    add_slowly<E>(m, this->get(), value, add);
    m.poll();
  }

 private:
  template <class E, class Value, class Add>
  [[gnu::noinline]] static void add_slowly(Mutator& m, Ptr<T> object, Value value, Add add) {
    const Local container{m, object};
    const Held<E> held{m, value};
    T::make_room(m, container, container->size() + 1);
    add(*container) = held.get();
  }
};

}  // namespace tessera::internals
