#pragma once

#include <tessera/barriers/access.hpp>
#include <tessera/runtime/mutators/ptr.hpp>

namespace tessera {

template <class Value, class T>
concept NamedValue = std::convertible_to<Value, Ptr<T>> && !kIsPtr<Value>;

/// A reference inside a managed object. Loads acquire, stores release and run the write barrier,
/// and none of them collects.
template <class T>
class Field : public Handle<Field<T>, T> {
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

  [[gnu::always_inline]] Field& operator=(Ptr<T> value) {
    access::store(slot_, storable(value));
    return *this;
  }

  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it stores the value, like any other
  Field& operator=(const Field& other) {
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
    checks::can_access_heap();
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

}  // namespace tessera
