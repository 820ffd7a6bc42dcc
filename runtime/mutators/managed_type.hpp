#pragma once

// Turns a C++ type into a TypeDescription, the first time that it is needed.

#include <string_view>

#include <tessera/regions/errors.hpp>
#include <tessera/runtime/mutators/array.hpp>

namespace tessera::internals {
namespace detail {

/// Cuts the template argument out of a signature that ends "[with T = Node]" or "[T = Node]".
inline std::string argument_in(std::string_view signature) {
  signature.remove_prefix(signature.find(" = ") + 3);
  if (signature.starts_with('&')) signature.remove_prefix(1);
  std::string name{signature.substr(0, std::min(signature.find(';'), signature.rfind(']')))};
  constexpr std::string_view kHidden = "tessera::internals::";
  for (std::size_t at = 0; (at = name.find(kHidden, at)) != std::string::npos;)
    name.replace(at, kHidden.size(), "tessera::");
  return name;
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
  alignas(T) static const std::array<std::byte, sizeof(T)> storage{};
  const auto* field = &(reinterpret_cast<const T*>(storage.data())->*member);
  return static_cast<std::size_t>(reinterpret_cast<const std::byte*>(field) - storage.data());
}

/// What only a whole object can be.
template <class T>
concept IsMoreThanData = requires { T::kRole; } || requires { &T::finalize; };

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

template <class Member>
struct Repeated : std::false_type {};
template <class E, std::size_t N>
struct Repeated<E[N]> : std::true_type {
  using Element = E;
};
template <class E, std::size_t N>
struct Repeated<std::array<E, N>> : Repeated<E[N]> {};

template <class Member>
constexpr bool has_slots() {
  if constexpr (Repeated<Member>::value) {
    return has_slots<typename Repeated<Member>::Element>();
  } else {
    return kIsField<Member> || HasFields<Member>;
  }
}

/// Adds the slots of one member, with names such as "Node::entries[3].key".
template <class Member>
void add_slots(const std::string& name, std::size_t offset, std::vector<FieldDescription>& slots) {
  if constexpr (kIsField<Member>) {
    slots.push_back({name, offset});
  } else if constexpr (Repeated<Member>::value) {
    using Element = typename Repeated<Member>::Element;
    for (std::size_t i = 0; i < sizeof(Member) / sizeof(Element); ++i)
      add_slots<Element>(name + '[' + std::to_string(i) + ']', offset + i * sizeof(Element), slots);
  } else if constexpr (HasFields<Member>) {
    static_assert(!IsMoreThanData<Member>,
                  "a container, a reference or a type with a finalizer cannot lie inside another "
                  "object: hold it in a Field");
    for (const FieldDescription& inner : fields_of<Member>())
      slots.push_back({name + '.' + std::string{unqualified(inner.name)}, offset + inner.offset});
  }
}

template <class Owner, class Member>
std::type_identity<Member> identity_of(Member Owner::* member);

template <auto Member>
using TypeOfMember = typename decltype(identity_of(Member))::type;

/// TypeId::none until type_of<T> has run. Allocation reads this and needs no guard of its own.
template <class T>
inline constinit std::atomic<TypeId> known_type{TypeId::none};

}  // namespace detail

/// Like Fields, for a template whose members may have no references in them.
template <auto... Members>
struct FieldsAmong {
  template <class T>
  static std::vector<FieldDescription> describe() {
    std::vector<FieldDescription> slots;
    (detail::add_slots<detail::TypeOfMember<Members>>(detail::member_name<Members>(),
                                                      detail::offset_in<T>(Members), slots),
     ...);
    return slots;
  }
};

/// A managed type lists its references: `using Traced = Fields<&Node::left, &Node::right>;`
template <auto... Members>
struct Fields {
  template <class T>
  static std::vector<FieldDescription> describe() {
    static_assert((detail::has_slots<detail::TypeOfMember<Members>>() && ...),
                  "Traced lists only Field members, structs that have a Traced of their own, and "
                  "arrays of either");
    return FieldsAmong<Members...>::template describe<T>();
  }
};

/// A type has a finalizer if it declares `static void finalize(Mutator&, Ptr<T>)`.
template <class T>
concept Finalizable = requires { &T::finalize; };

template <class T>
TypeDescription description_of() {
  if constexpr (kIsArray<T>) {
    using Element = typename T::Element;
    std::vector<FieldDescription> slots;
    if constexpr (HasFields<Element>) {
      static_assert(!detail::IsMoreThanData<Element>,
                    "a container, a reference or a type with a finalizer cannot lie inside an "
                    "array: hold it in a Field");
      slots = detail::fields_of<Element>();
      // No constructor ever runs in an array, so the check has to make an element of its own.
      if constexpr (kChecked && std::is_aggregate_v<Element> &&
                    std::is_default_constructible_v<Element>) {
        checks::lists_fields(TypeDescription::record(detail::type_name<Element>(), 0, slots),
                             sizeof(Element), [](void* memory) { ::new (memory) Element; });
      }
    }
    const Shape shape = kIsField<Element> ? Shape::reference_array
                        : slots.empty()   ? Shape::data_array
                                          : Shape::record_array;
    return TypeDescription::array(detail::type_name<T>(), shape, T::kElementsOffset,
                                  sizeof(Element), std::move(slots));
  } else {
    static_assert(std::is_trivially_destructible_v<T> && !std::is_polymorphic_v<T>,
                  "a managed type is plain data: it is moved by a byte copy and never destroyed");
    static_assert(alignof(T) <= kAlignment, "the heap aligns to 8 bytes");
    static_assert(sizeof(T) <= kMaxRecordSize, "a managed type is 16 KiB at most: use an Array");
    static_assert(!kHoldsPtr<T>, "a managed type holds a reference in a Field, and never in a Ptr");
    static_assert(
        requires { typename T::Traced; } || std::is_trivially_copyable_v<T> || kHoldsPtr<T>,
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

}  // namespace tessera::internals
