#pragma once

// How a hash table hashes and compares its keys. Each of these gets the key's value, which for a
// Field is a Ptr that is not null. None may collect.

#include <tessera/runtime/containers/elements.hpp>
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

/// Throws std::invalid_argument for a null key.
template <class K, class Given>
auto key_from(const Given& given) {
  const auto key = value_for<K>(given);
  if constexpr (kIsField<K> && !TextFor<K, const Given&>) {
    if (!key) throw std::invalid_argument{"a key cannot be null"};
  }
  return key;
}

}  // namespace tessera::internals
