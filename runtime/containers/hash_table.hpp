#pragma once

#include <tessera/runtime/containers/elements.hpp>

namespace tessera::internals {

/// std::hash of an integer is that integer, so its bits have to be mixed. The low eight are only
/// added, which gives keys that come in order buckets that lie together.
inline std::uint32_t mix_hash(std::uint64_t hash) {
  __extension__ const auto product = static_cast<unsigned __int128>(hash >> 8) * 0x9e3779b97f4a7c15;
  return static_cast<std::uint32_t>(((product >> 64 ^ product) >> 32) + hash % 256);
}

/// The value of a set.
struct NoValue {};

/// In place of the hash of a plain key, which is quicker to work out again than to carry around.
struct NoHash {};

template <class K, class V>
struct HashEntry {
  K key;
  [[no_unique_address]] V value;
  [[no_unique_address]] std::conditional_t<kIsField<K>, std::uint32_t, NoHash> hash;
  std::uint32_t next;

  using Traced = FieldsAmong<&HashEntry::key, &HashEntry::value>;
};

/// What every map and set has as its member `table`. The entries lie in an array with no gaps, in
/// the order of their coming, and the last takes the place of one that is erased. So references are
/// stored one after another, which suits barriers and tracers.
///
/// Each bucket has a chain of entries. A link is an entry's number plus one, or zero at the end. It
/// is plain data, so the scattered stores of a hash table pass no barrier. Open addressing would
/// need no links, but it cannot bear keys that lie together.
template <class K, class V, class Hash = void>
class HashTable {
 public:
  using Entry = HashEntry<K, V>;

  std::size_t size() const { return size_; }

  Entry& operator[](std::size_t number) {
    checks::index_in_bounds(number, size_);
    return entries_->data()[number];
  }

  /// The number of the entry whose key passes the test, or else `size()`.
  template <class Test>
  std::size_t find(std::uint32_t hash, Test matches) const {
    if (size_ == 0) return 0;
    const Entry* const entries = entries_->data();
    for (std::uint32_t link = bucket_for(*buckets_, hash); link != 0;
         link = entries[link - 1].next) {
      const Entry& entry = entries[link - 1];
      if ((!kIsField<K> || hash_of(entry) == hash) && matches(entry.key)) return link - 1;
    }
    return size_;
  }

  /// Gives `owner->table` room for that many. If it throws, the table is as it was.
  template <class Owner>
  static void reserve(Mutator& m, const Local<Owner>& owner, std::size_t count) {
    if (count > (owner->table.entries_ ? owner->table.entries_.size() : 0)) grow(m, owner, count);
  }

  /// There must be room. The new entry's value is zero, and the caller must set its key.
  Entry& add(std::uint32_t hash) {
    Entry& entry = entries_->data()[size_++];
    if constexpr (kIsField<K>) entry.hash = hash;
    entry.next = std::exchange(bucket_for(*buckets_, hash), size_);
    return entry;
  }

  void erase(std::size_t number) {
    Entry& entry = (*this)[number];
    Entry& last = (*this)[size() - 1];
    link_to(number) = entry.next;
    if (&entry != &last) {
      link_to(size() - 1) = static_cast<std::uint32_t>(number + 1);
      entry = last;
    }
    clear_element(last);
    --size_;
  }

  void clear() {
    entries_ = nullptr;
    buckets_ = nullptr;
    size_ = 0;
  }

 private:
  using Buckets = Array<std::uint32_t>;

  static std::uint32_t hash_of(const Entry& entry) {
    if constexpr (kIsField<K>) {
      return entry.hash;
    } else {
      return mix_hash(Hash{}(entry.key));
    }
  }

  static std::uint32_t& bucket_for(Buckets& buckets, std::uint32_t hash) {
    return buckets.data()[hash & (buckets.size() - 1)];
  }

  std::uint32_t& link_to(std::size_t number) {
    Entry* const entries = entries_->data();
    std::uint32_t* link = &bucket_for(*buckets_, hash_of(entries[number]));
    while (*link != number + 1) link = &entries[*link - 1].next;
    return *link;
  }

  template <class Owner>
  [[gnu::noinline]] static void grow(Mutator& m, const Local<Owner>& owner, std::size_t count) {
    if (count > std::size_t{1} << 30)
      throw std::length_error{"a hash table has 1,073,741,824 entries at most"};
    const std::size_t size = owner->table.size_;
    const Local entries{m, m.make_array<Entry>(std::bit_ceil(std::max<std::size_t>(count, 4)))};
    const Local buckets{m, m.make_array<std::uint32_t>(2 * entries.size())};
    if (size != 0) m.copy(entries, 0, owner->table.entries_, 0, size);
    for (std::uint32_t done = 0; done < size; m.poll()) {
      Buckets& heads = *buckets;
      for (Entry& entry :
           std::span{entries->data() + done, std::min(kElementsBetweenPolls, size - done)})
        entry.next = std::exchange(bucket_for(heads, hash_of(entry)), ++done);
    }
    owner->table.entries_ = entries;
    owner->table.buckets_ = buckets;
  }

  Field<Array<Entry>> entries_;
  Field<Buckets> buckets_;  // a power of two, and twice as many as there is room for entries
  std::uint32_t size_ = 0;

 public:
  using Traced = Fields<&HashTable::entries_, &HashTable::buckets_>;
};

}  // namespace tessera::internals
