#pragma once

#include <concepts>

#include <tessera/regions/object/object.hpp>
#include <tessera/runtime/mutators/checks.hpp>

namespace tessera::internals {

/// Any managed type: a Ptr<Object> can refer to anything, and `cast` gets the type back.
struct Object;

template <class T>
class Ptr;

template <class T>
TypeId type_of();

/// What Ptr, Field, Local and Global have in common. `Self` has `Ref ref() const`.
template <class Self, class T>
class Handle {
 public:
  using Target = T;

  Ptr<T> get() const { return Ptr<T>::from_ref(current()); }
  T* operator->() const { return pointer_to<T>(target_of(current())); }
  T& operator*() const { return *operator->(); }
  decltype(auto) operator[](std::size_t index) const { return (**this)[index]; }
  explicit operator bool() const { return current() != Ref::null; }

  /// Whether the object is a U, or of a type that extends U.
  template <class U>
  bool is() const {
    const Ref ref = current();
    return is_object(ref) && is_subtype(load_header(target_of(ref)).type(), type_of<U>());
  }

  template <class U>
  Ptr<U> cast() const {
    const Ref ref = current();
    if constexpr (kChecked && !std::same_as<U, Object>) checks::has_type(ref, type_of<U>());
    return Ptr<U>::from_ref(ref);
  }

 protected:
  Handle() = default;

  const Self& self() const { return static_cast<const Self&>(*this); }
  Ref current() const { return self().ref(); }
};

/// The base of every handle. An array or a container specializes it, to have members on its
/// handles. A member of the object itself could not allocate, since `this` would move under it.
template <class Self, class T>
class Methods : public Handle<Self, T> {};

template <class H>
concept AnyHandle = std::derived_from<H, Handle<H, typename H::Target>>;

/// A managed type that derives from another says so: `using Base = Other;`
template <class T>
concept HasBase = requires { typename T::Base; } && !std::same_as<typename T::Base, T>;

template <class U, class T>
concept Extends =
    std::same_as<U, T> || std::same_as<T, Object> || (HasBase<U> && std::derived_from<U, T>);

template <class H, class T>
concept HandleTo = AnyHandle<H> && Extends<typename H::Target, T>;

/// A Local or a Global.
template <class H>
concept RootHandle = requires(const H& handle) { handle.slot(); };

template <AnyHandle A, AnyHandle B>
bool operator==(const A& a, const B& b) {
  return a.ref() == b.ref();
}

template <AnyHandle A>
bool operator==(const A& a, std::nullptr_t) {
  return !a;
}

/// A reference that is no root. It is valid until this thread's next call that may collect, which
/// is any call that takes the Mutator.
template <class T>
class Ptr : public Methods<Ptr<T>, T> {
 public:
  Ptr() = default;
  Ptr(std::nullptr_t) {}
  template <HandleTo<T> H>
  Ptr(const H& handle) : ref_{handle.ref()} {}

  // Only a Ptr is copied with no exception and moved with one, and any type that has a Ptr inherits
  // that. So kHoldsPtr can tell such a type, though C++ cannot list its members. This is a template
  // so that Ptr itself stays trivially copyable.
  template <class = void>
  [[gnu::always_inline]] Ptr& operator=(Ptr&& other) noexcept(false) {
    return *this = other;
  }
  Ptr(const Ptr&) = default;
  Ptr& operator=(const Ptr&) = default;

  static Ptr from_ref(Ref ref) {
    Ptr ptr;
    ptr.ref_ = ref;
    return ptr;
  }

  Ref ref() const {
    stamp_.check(ref_);
    return ref_;
  }

 private:
  Ref ref_ = Ref::null;
  [[no_unique_address]] checks::Stamp stamp_;
};

template <class T>
inline constexpr bool kIsPtr = false;
template <class T>
inline constexpr bool kIsPtr<Ptr<T>> = true;

template <class T>
inline constexpr bool kHoldsPtr =
    std::is_nothrow_copy_assignable_v<T> && std::is_move_assignable_v<T> &&
    !std::is_nothrow_move_assignable_v<T>;

template <AnyHandle H>
Ptr(const H&) -> Ptr<typename H::Target>;

}  // namespace tessera::internals
