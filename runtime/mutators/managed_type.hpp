#pragma once

// Turns a C++ type into a TypeDescription, the first time that it is needed.

#include <string_view>

#include <tessera/regions/errors.hpp>
#include <tessera/runtime/mutators/array.hpp>

namespace tessera {
namespace detail {

/// Cuts the template argument out of a signature that ends "[with T = Node]" or "[T = Node]".
inline std::string argument_in(std::string_view signature) {
  signature.remove_prefix(signature.find(" = ") + 3);
  if (signature.starts_with('&')) signature.remove_prefix(1);
  return std::string{signature.substr(0, std::min(signature.find(';'), signature.rfind(']')))};
}

template <class T>
std::string type_name() {
  return argument_in(__PRETTY_FUNCTION__);
}

template <auto Member>
std::string member_name() {
  return argument_in(__PRETTY_FUNCTION__);
}

template <class T, class Owner, class Member>
std::size_t offset_in(Member Owner::* member) {
  static_assert(kIsField<Member>, "Traced lists only Field members");
  alignas(T) static const std::array<std::byte, sizeof(T)> storage{};
  const auto* field = &(reinterpret_cast<const T*>(storage.data())->*member);
  return static_cast<std::size_t>(reinterpret_cast<const std::byte*>(field) - storage.data());
}

/// Those of the base first. A type that adds none inherits the base's list, hence the search.
template <class T>
std::vector<FieldDescription> fields_of() {
  std::vector<FieldDescription> fields;
  if constexpr (HasBase<T>) {
    alignas(T) static const std::array<std::byte, sizeof(T)> storage{};
    const typename T::Base* base = reinterpret_cast<const T*>(storage.data());
    if (static_cast<const void*>(base) != storage.data())
      fail(type_name<T>() + " must begin with its Base");
    fields = fields_of<typename T::Base>();
  }
  if constexpr (requires { typename T::Traced; }) {
    const auto inherited = fields;
    for (FieldDescription& field : T::Traced::template describe<T>()) {
      if (std::ranges::count(inherited, field.offset, &FieldDescription::offset) == 0)
        fields.push_back(std::move(field));
    }
  }
  return fields;
}

/// TypeId::none until type_of<T> has run. Allocation reads this and needs no guard of its own.
template <class T>
inline constinit std::atomic<TypeId> known_type{TypeId::none};

}  // namespace detail

/// A managed type lists its references: `using Traced = Fields<&Node::left, &Node::right>;`
template <auto... Members>
struct Fields {
  template <class T>
  static std::vector<FieldDescription> describe() {
    return {{detail::member_name<Members>(), detail::offset_in<T>(Members)}...};
  }
};

/// A type has a finalizer if it declares `static void finalize(Mutator&, Ptr<T>)`.
template <class T>
concept Finalizable = requires { &T::finalize; };

template <class T>
TypeDescription description_of() {
  if constexpr (kIsArray<T>) {
    using Element = typename T::Element;
    return TypeDescription::array(detail::type_name<T>(),
                                  kIsField<Element> ? Shape::reference_array : Shape::data_array,
                                  T::kElementsOffset, sizeof(Element));
  } else {
    static_assert(std::is_trivially_destructible_v<T> && !std::is_polymorphic_v<T>,
                  "a managed type is plain data: it is moved by a byte copy and never destroyed");
    static_assert(alignof(T) <= kAlignment, "the heap aligns to 8 bytes");
    static_assert(sizeof(T) <= kMaxRecordSize, "a managed type is 16 KiB at most: use an Array");
    static_assert(
        requires { typename T::Traced; } || std::is_trivially_copyable_v<T>,
        "a type with Fields lists them: using Traced = Fields<&T::member, ...>");
    auto type = TypeDescription::record(detail::type_name<T>(), sizeof(T), detail::fields_of<T>());
    if constexpr (HasBase<T>) type.base = type_of<typename T::Base>();
    if constexpr (requires { T::kRole; }) {
      type.layout.role = T::kRole;
      type.can_be_cloned = false;
    }
    if constexpr (Finalizable<T>) {
      type.finalizer = [](Mutator& m, Ref object) { T::finalize(m, Ptr<T>::from_ref(object)); };
    }
    return type;
  }
}

template <class T>
TypeId type_of() {
  static const TypeId type = [] {
    const TypeId registered = register_type(description_of<T>());
    // Pairs with the acquire in Mutator's fast paths, and publishes the layout.
    detail::known_type<T>.store(registered, std::memory_order_release);
    return registered;
  }();
  return type;
}

}  // namespace tessera
