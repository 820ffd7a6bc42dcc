#pragma once

// How a hash table hashes and compares its keys. Each of these gets the key's value, which for a
// Field is a Ptr that is not null. None may collect.

#include <tessera/runtime/classes/classes.hpp>
#include <tessera/runtime/objects/identity.hpp>

namespace tessera::internals {

/// By value: an object by std::hash and ==, as plain data is, and a String by its text.
struct ValueHash {
  template <class K>
  std::size_t operator()(const K& key) const {
    return std::hash<K>{}(key);
  }
  template <class T>
  std::size_t operator()(Ptr<T> key) const {
    static_assert(
        std::is_default_constructible_v<std::hash<T>>,
        "a key's type needs a std::hash and an ==, or else use IdentityMap or IdentitySet");
    return std::hash<T>{}(*key);
  }
  std::size_t operator()(Ptr<String> key) const { return (*this)(key.view()); }
};

struct ValueEqual {
  template <class K>
  bool operator()(const K& a, const K& b) const {
    return a == b;
  }
  template <class T>
  bool operator()(Ptr<T> a, Ptr<T> b) const {
    return a == b || *a == *b;
  }
  bool operator()(Ptr<String> a, Ptr<String> b) const { return a.view() == b.view(); }
  bool operator()(Ptr<String> a, std::string_view b) const { return a.view() == b; }
};

struct IdentityHash {
  std::size_t operator()(Ptr<Object> key) const { return identity_hash(key); }
};

/// Text can stand for a key that is a String, and is then copied into the heap only to be added.
template <class K, class Given>
concept TextFor = std::same_as<K, Field<String>> && std::convertible_to<Given, std::string_view> &&
                  !std::is_null_pointer_v<std::remove_cvref_t<Given>>;

template <class Given, class K>
concept KeyFor = TextFor<K, Given> || std::convertible_to<Given, ValueOf<K>>;

/// Throws std::invalid_argument for a null key.
template <class K, class Given>
auto key_from(const Given& given) {
  if constexpr (TextFor<K, const Given&>) {
    return std::string_view{given};
  } else {
    const auto key = static_cast<ValueOf<K>>(given);
    if constexpr (kIsField<K>) {
      if (!key) throw std::invalid_argument{"a key cannot be null"};
    }
    return key;
  }
}

}  // namespace tessera::internals
