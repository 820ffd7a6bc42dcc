#pragma once

#include <tessera/runtime/containers/hash_table.hpp>
#include <tessera/runtime/objects/identity.hpp>
#include <tessera/runtime/references/reference.hpp>

namespace tessera::internals {

/// It has its key's hash, by which it is found once the key is gone.
struct WeakEntry : Ephemeron<Object, Object> {
  using Base = Ephemeron<Object, Object>;

  WeakEntry(Ptr<Object> key, Ptr<Object> value, Ptr<ReferenceQueue> queue, std::uint32_t key_hash)
      : Base{key, value, queue}, hash{key_hash} {}

  std::uint32_t hash;
};

/// From objects of type K, by identity, to objects of type V. It keeps no key alive, and keeps a
/// value only while its key is, even if the value refers to the key.
template <class K, class V>
struct WeakMap {
  HashTable<Field<WeakEntry>, NoValue> table;
  Field<ReferenceQueue> cleared;
  using Traced = Fields<&WeakMap::table, &WeakMap::cleared>;
  static constexpr Role kRole = Role::plain;
};

/// Each member that takes the Mutator first drops the entries whose keys have died.
template <class Self, class K, class V>
class Methods<Self, WeakMap<K, V>> : public Handle<Self, WeakMap<K, V>> {
  using Map = WeakMap<K, V>;

 public:
  bool contains(Ptr<K> key) const { return number_of(**this, key) != (*this)->table.size(); }

  /// Throws std::out_of_range.
  Ptr<V> at(Ptr<K> key) const {
    const std::size_t number = number_of(**this, key);
    if (number == (*this)->table.size()) throw std::out_of_range{"the map has no such key"};
    return Ptr<V>::from_ref((*this)->table[number].key->value().ref());
  }

  std::size_t erase(Ptr<K> key) const { return erase_at(**this, number_of(**this, key)) ? 1 : 0; }
  void clear() const { (*this)->table.clear(); }

  /// True if the key is new. Throws std::invalid_argument if it is null.
  template <std::convertible_to<Ptr<K>> Key, std::convertible_to<Ptr<V>> Value>
  bool insert_or_assign(Mutator& m, Key&& key, Value&& value) const {
    check_call<Self, Key, Value>(key, value);
    const Local<K> own_key{m, key};
    const Local<V> own_value{m, value};
    const Local map{m, this->get()};
    if (!own_key) throw std::invalid_argument{"a key cannot be null"};
    drop_cleared(m, map);
    if (!map->cleared) map->cleared = m.make<ReferenceQueue>();
    map->table.reserve(m, map, map->table.size() + 1);
    const Ptr entry = m.make<WeakEntry>(own_key, own_value, map->cleared, hash_of(own_key));
    const bool is_new = !erase_at(*map, number_of(*map, own_key));
    map->table.add(entry->hash).key = entry;
    return is_new;
  }

  /// It counts a key that has died until a collection has found that out.
  std::size_t size(Mutator& m) const {
    const Local map{m, this->get()};
    drop_cleared(m, map);
    return map->table.size();
  }

  /// Calls `visit(key, value)` with two Locals. It may collect, and must not change the map.
  template <class Visit>
  void for_each(Mutator& m, Visit visit) const {
    const Local map{m, this->get()};
    drop_cleared(m, map);
    for (std::size_t number = 0; number < map->table.size(); ++number) {
      const Local key{m, Ptr<K>::from_ref(map->table[number].key->key().ref())};
      const Local value{m, Ptr<V>::from_ref(map->table[number].key->value().ref())};
      if (key) visit(key, value);
      m.poll();
    }
  }

 private:
  static std::uint32_t hash_of(Ptr<Object> key) { return mix_hash(identity_hash(key)); }

  static std::size_t number_of(const Map& map, Ptr<K> key) {
    if (!key) return map.table.size();
    return map.table.find(hash_of(key),
                          [&](const Field<WeakEntry>& entry) { return entry->refers_to(key); });
  }

  static bool erase_at(Map& map, std::size_t number) {
    if (number == map.table.size()) return false;
    map.table.erase(number);
    return true;
  }

  // An entry may be queued after it has been erased, and is then not found.
  static void drop_cleared(Mutator& m, const Local<Map>& map) {
    for (m.poll(); map->cleared; m.poll()) {
      const Ptr<WeakEntry> dead = map->cleared->poll().template cast<WeakEntry>();
      if (!dead) return;
      erase_at(*map, map->table.find(dead->hash,
                                     [&](const Field<WeakEntry>& entry) { return entry == dead; }));
    }
  }
};

}  // namespace tessera::internals
