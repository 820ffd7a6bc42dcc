#pragma once

// Hash maps and sets. K and V are each a Field, or plain data. The members for a program are those
// of their handles.

#include <tessera/runtime/containers/hash_table.hpp>
#include <tessera/runtime/containers/keys.hpp>

namespace tessera::internals {

template <class T>
inline constexpr bool kIsKeyOrValue =
    kIsField<T> || (std::is_trivially_copyable_v<T> && !kIsArray<T> && !AnyHandle<T>);

template <class K, class V, class Hash = ValueHash, class Equal = ValueEqual>
struct HashMap {
  static_assert(kIsKeyOrValue<K> && kIsKeyOrValue<V>,
                "a key or a value is plain data, or a reference such as Field<String>");

  std::size_t size() const { return table.size(); }

  HashTable<K, V, Hash> table;
  using Traced = Fields<&HashMap::table>;
  static constexpr Role kRole = Role::plain;
};

template <class K, class Hash = ValueHash, class Equal = ValueEqual>
struct HashSet {
  static_assert(kIsKeyOrValue<K>, "a key is plain data, or a reference such as Field<String>");

  std::size_t size() const { return table.size(); }

  HashTable<K, NoValue, Hash> table;
  using Traced = Fields<&HashSet::table>;
  static constexpr Role kRole = Role::plain;
};

/// Their keys are Fields, and are equal only if they are the same object.
template <class K, class V>
using IdentityMap = HashMap<K, V, IdentityHash, std::equal_to<>>;
template <class K>
using IdentitySet = HashSet<K, IdentityHash, std::equal_to<>>;

/// How an iterator reads a map or a set. Plain data comes as a copy, since a name that is bound by
/// `auto [key, value]` would otherwise be a C++ reference into the heap.
template <class Holder>
struct TablePosition {
  using Entry = typename decltype(Holder::Target::table)::Entry;
  using K = decltype(Entry::key);
  using V = decltype(Entry::value);
  static constexpr bool kIsSet = std::same_as<V, NoValue>;
  using Value = std::conditional_t<kIsSet, ValueOf<K>, std::pair<ValueOf<K>, ValueOf<V>>>;

  Holder holder;
  std::size_t index = 0;

  Entry& entry() const { return holder->table[index]; }

  decltype(auto) read() const {
    const auto key = part<K>([*this]() -> const K& { return entry().key; });
    if constexpr (kIsSet) {
      return as_constant(key);
    } else {
      return as_constant(std::pair{key, part<V>([*this]() -> V& { return entry().value; })});
    }
  }

  /// `->first` and `->second` are the entry's own members.
  auto arrow() const {
    if constexpr (kIsSet) {
      return &std::as_const(entry().key);
    } else {
      struct Arrow {
        std::pair<const K&, V&> members;
        const auto* operator->() const { return &members; }
      };
      return Arrow{{entry().key, entry().value}};
    }
  }

 private:
  template <class Part, class Find>
  static auto part(Find find) {
    if constexpr (kIsField<Part>) {
      return Element<Find, typename Part::Target>{find};
    } else {
      return find();
    }
  }
};

/// What the handles of maps and sets share.
template <class Self, class T, class K, class Hash, class Equal>
class TableMethods : public RangeMethods<Self, T, TablePosition> {
 public:
  template <ValueForElement<K> Key = ValueOf<K>>
  auto find(const Key& key) const {
    return this->iterator_at(number_of(key));
  }

  template <ValueForElement<K> Key = ValueOf<K>>
  bool contains(const Key& key) const {
    return number_of(key) != this->size();
  }

  template <ValueForElement<K> Key = ValueOf<K>>
  std::size_t count(const Key& key) const {
    return contains(key) ? 1 : 0;
  }

  template <ValueForElement<K> Key = ValueOf<K>>
  std::size_t erase(const Key& key) const {
    const std::size_t number = number_of(key);
    if (number == this->size()) return 0;
    (*this)->table.erase(number);
    return 1;
  }

  /// The last entry takes its place, so a loop must hold its iterator against a fresh `end()`.
  template <class At>
  Iterator<At> erase(const Iterator<At>& position) const {
    (*this)->table.erase(position.index());
    return position;
  }

  /// `test` gets what an iterator gives, and may collect. Returns how many went.
  template <class Test>
  std::size_t erase_if(Mutator& m, Test test) const {
    const Local self{m, this->get()};
    const std::size_t before = self.size();
    for (auto at = self.begin(); at != self.end();) {
      m.poll();
      at = test(*at) ? self.erase(at) : at + 1;
    }
    return before - self.size();
  }

  void reserve(Mutator& m, std::size_t count) const {
    const Local self{m, this->get()};
    m.poll();
    self->table.reserve(m, self, count);
  }

  /// Unlike the standard's, it gives up the capacity too, and so takes constant time.
  void clear() const { (*this)->table.clear(); }

 protected:
  template <class Key>
  std::size_t number_of(const Key& given) const {
    const auto key = key_from<K>(given);
    return number_of(**this, key, mix_hash(Hash{}(key)));
  }

  /// The number of the key's entry, and whether that is new. It may collect, and all that the
  /// caller still needs must be in roots by then.
  template <class Key>
  static std::pair<std::size_t, bool> find_or_add(Mutator& m, const Local<T>& self,
                                                  const Key& given) {
    const auto key = key_from<K>(given);
    if constexpr (TextFor<K, const Key&>) checks::outside_heap(key.data());
    const std::uint32_t hash = mix_hash(Hash{}(key));
    const std::size_t number = number_of(*self, key, hash);
    if (number != self.size()) {
      m.poll();
      return {number, false};
    }
    const Held<K> held{m, key};
    m.poll();
    decltype(T::table)::reserve(m, self, number + 1);
    self->table.add(hash).key = held.get();
    return {number, true};
  }

 private:
  static std::size_t number_of(const T& object, const auto& key, std::uint32_t hash) {
    return object.table.find(hash, [&](const K& own) { return Equal{}(ValueOf<K>{own}, key); });
  }
};

template <class Self, class K, class V, class Hash, class Equal>
class Methods<Self, HashMap<K, V, Hash, Equal>>
    : public TableMethods<Self, HashMap<K, V, Hash, Equal>, K, Hash, Equal> {
 public:
  /// Throws std::out_of_range. Like a Ptr, the result is valid until the next call that may
  /// collect.
  template <ValueForElement<K> Key = ValueOf<K>>
  V& at(const Key& key) const {
    const std::size_t number = this->number_of(key);
    if (number == this->size()) throw std::out_of_range{"the map has no such key"};
    return (*this)->table[number].value;
  }

  template <class Key>
  V& operator[](const Key& key) const {
    static_assert(sizeof(Key) == 0,
                  "[] has no Mutator to add a key with: use at, try_emplace or insert_or_assign");
    return at(key);
  }

  /// Each gives the iterator at the key's entry, and whether that is new.
  template <ValueForElement<K> Key = ValueOf<K>, ValueForElement<V> Value = ValueOf<V>>
  auto insert_or_assign(Mutator& m, Key&& key, Value&& value) const {
    check_call<Self, Key, Value>(key, value);
    return put(m, key, value_for<V>(value), true);
  }

  /// This one leaves an entry that is there alone. With no value, a new one has zero or null.
  template <ValueForElement<K> Key = ValueOf<K>, ValueForElement<V> Value = ValueOf<V>>
  auto try_emplace(Mutator& m, Key&& key, Value&& value) const {
    check_call<Self, Key, Value>(key, value);
    return put(m, key, value_for<V>(value), false);
  }

  template <ValueForElement<K> Key = ValueOf<K>>
  auto try_emplace(Mutator& m, Key&& key) const {
    check_call<Self, Key>(key);
    return put(m, key, ValueOf<V>{}, false);
  }

 private:
  template <class Key>
  auto put(Mutator& m, const Key& key, const auto& value, bool replaces) const {
    const Local map{m, this->get()};
    const Held<std::conditional_t<TextFor<K, const Key&>, std::string_view, K>> held_key{
        m, value_for<K>(key)};
    const Held<V> held{m, value};
    const auto [number, is_new] = this->find_or_add(m, map, held_key.get());
    if (is_new || replaces) map->table[number].value = held.get();
    return std::pair{this->iterator_at(number, map.ref()), is_new};
  }
};

template <class Self, class K, class Hash, class Equal>
class Methods<Self, HashSet<K, Hash, Equal>>
    : public TableMethods<Self, HashSet<K, Hash, Equal>, K, Hash, Equal> {
 public:
  /// Gives the iterator at the key, and whether that is new.
  template <ValueForElement<K> Key = ValueOf<K>>
  auto insert(Mutator& m, Key&& key) const {
    check_call<Self, Key>(key);
    const Local set{m, this->get()};
    const auto [number, is_new] = this->find_or_add(m, set, key);
    return std::pair{this->iterator_at(number, set.ref()), is_new};
  }
};

}  // namespace tessera::internals
