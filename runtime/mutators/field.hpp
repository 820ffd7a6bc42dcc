#pragma once

#include <tessera/barriers/access.hpp>
#include <tessera/runtime/mutators/ptr.hpp>

namespace tessera::internals {

template <class Value, class T>
concept NamedValue = std::convertible_to<Value, Ptr<T>> && !kIsPtr<Value>;

/// A reference inside a managed object. Loads acquire, stores release and run the write barrier,
/// and none of them collects.
template <class T>
class Field : public Methods<Field<T>, T> {
 public:
  Field() { checks::field_constructed(slot_); }
  Field(std::nullptr_t) : Field{} {}

  /// Needs no barrier, because no collector looks for changes in an object that is new since
  /// the last pause.
  template <class U>
    requires HandleTo<Ptr<U>, T>
  Field(Ptr<U> value) : slot_{value.ref()} {
    checks::field_constructed(slot_);
    checks::can_store(slot_, slot_);
  }

  Field(const Field&) = delete;
  ~Field() = default;

  /// These two are for std::swap, std::sort and their like, which hold a value outside the heap for
  /// a moment. A Field there is no root, and goes stale as a Ptr does. The source keeps its value.
  Field(Field&& other) noexcept : slot_{other.ref()} { checks::field_moved(slot_); }
  Field& operator=(Field&& other) noexcept {
    if (is_in_a_heap(this)) return *this = other.get();
    slot_ = other.ref();
    checks::field_moved(slot_);
    return *this;
  }

  friend void swap(Field& a, Field& b) noexcept { std::swap(a, b); }

  [[gnu::always_inline]] Field& operator=(Ptr<T> value) {
    access::store(slot_, storable(value));
    return *this;
  }

  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it stores the value, like any other
  Field& operator=(const Field& other) noexcept {
    *this = other.get();
    return *this;
  }

  Field& operator=(std::nullptr_t) {
    *this = Ptr<T>{};
    return *this;
  }

  template <class U>
    requires(!std::same_as<U, T> && HandleTo<Ptr<U>, T>)
  Field& operator=(Ptr<U> value) {
    *this = Ptr<T>{value};
    return *this;
  }

  /// The root is read last, so the left side may collect, as `vector.emplace_back(m).next` does.
  template <HandleTo<T> Root>
    requires RootHandle<Root>
  [[gnu::always_inline]] Field& operator=(const Root& root) {
    *this = Ptr<T>{root};
    return *this;
  }

  /// These two are sequentially consistent. The new value must have a name, because in
  /// `field.exchange(m.make<T>())` the field is found first and may then be moved.
  template <NamedValue<T> Value>
  Ptr<T> exchange(Value&& value) {
    return Ptr<T>::from_ref(access::exchange(slot_, storable(value)));
  }

  /// On failure, `expected` becomes the value that was found.
  template <NamedValue<T> Value>
  bool compare_exchange(Ptr<T>& expected, Value&& desired) {
    Ref found = expected.ref();
    const bool swapped = access::compare_exchange(slot_, found, storable(desired));
    expected = Ptr<T>::from_ref(found);
    return swapped;
  }

  Ref ref() const {
    checks::can_load(slot_);
    return access::load(slot_);
  }

 private:
  Ref storable(Ptr<T> value) const {
    checks::can_store(slot_, value.ref());
    return value.ref();
  }

  Ref slot_ = Ref::null;
};

template <class T>
inline constexpr bool kIsField = false;
template <class T>
inline constexpr bool kIsField<Field<T>> = true;

/// A struct that has Fields in it, and lists them.
template <class T>
concept HasFields = requires { typename T::Traced; };

/// What goes into an element of type E, and comes out of one: a Ptr for a Field.
template <class E>
struct ValueFor : std::type_identity<E> {};
template <class T>
struct ValueFor<Field<T>> : std::type_identity<Ptr<T>> {};
template <class E>
using ValueOf = typename ValueFor<E>::type;

}  // namespace tessera::internals
