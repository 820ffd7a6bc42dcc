#include <tessera/runtime/classes/intern_pool.hpp>

namespace tessera::internals {

struct InternPool::Entry : InternalReference<Role::phantom> {
  using Base = InternalReference<Role::phantom>;
  Entry(Ptr<String> string, std::uint32_t text_hash) : Base{string}, hash{text_hash} {}

  Field<Object> chain;
  std::uint32_t hash;
  using Traced = Fields<&Entry::chain>;
};

InternPool::InternPool(References& references) { references.add_owner(*this); }

Ptr<String> InternPool::intern(Mutator& m, std::string_view text) {
  checks::outside_heap(text.data());
  m.poll();
  const std::size_t full_hash = std::hash<std::string_view>{}(text);
  const auto hash = static_cast<std::uint32_t>(full_hash / tables_.size());
  Table& table = tables_[full_hash % tables_.size()];
  std::unique_lock lock{table.mutex};
  if (const Ptr found = table.find(hash, text)) return found;
  const std::size_t buckets = table.bucket_count;
  lock.unlock();

  table.buckets.reserve(m, buckets + 1);
  const Local string{m, new_string(m, text)};
  const Ptr entry = m.make<Entry>(string, hash);
  lock.lock();
  if (const Ptr found = table.find(hash, text)) return found;
  table.insert(entry);
  return string;
}

std::size_t InternPool::size() {
  std::size_t entries = 0;
  for (Table& table : tables_) {
    const std::scoped_lock lock{table.mutex};
    entries += table.entries;
  }
  return entries;
}

void InternPool::unload(const std::function<void()>& poll) {
  constexpr std::size_t kBucketsPerLock = 64;
  for (Table& table : tables_) {
    for (std::size_t first = 0;; first += kBucketsPerLock, poll()) {
      const std::scoped_lock lock{table.mutex};
      if (first >= table.bucket_count || table.entries == 0) break;
      const std::size_t last = std::min(first + kBucketsPerLock, table.bucket_count);
      for (std::size_t bucket = first; bucket < last; ++bucket) table.sweep(bucket);
    }
  }
}

std::size_t InternPool::Table::bucket_for(std::uint32_t hash) const {
  const std::size_t span = std::bit_ceil(bucket_count);
  const std::size_t bucket = hash & (span - 1);
  return bucket < bucket_count ? bucket : bucket - span / 2;
}

Ptr<String> InternPool::Table::find(std::uint32_t hash, std::string_view text) const {
  if (bucket_count == 0) return nullptr;
  for (Ptr entry = buckets[bucket_for(hash)].cast<Entry>(); entry;
       entry = entry->chain.cast<Entry>()) {
    if (entry->hash != hash) continue;
    const Ptr string = entry->get().cast<String>();
    if (string && std::string_view{string->data(), string->size()} == text) return string;
  }
  return nullptr;
}

// Each insertion sweeps a bucket too, so strings that die in young pauses do not make it grow.
void InternPool::Table::insert(Ptr<Entry> entry) {
  if (bucket_count == 0) bucket_count = 1;
  sweep(next_to_sweep++ % bucket_count);
  if (entries >= 2 * bucket_count && bucket_count < buckets.capacity()) {
    const std::size_t split = bucket_count - std::bit_floor(bucket_count);
    ++bucket_count;
    sweep(split);
  }
  Field<Object>& head = buckets[bucket_for(entry->hash)];
  entry->chain = head;
  head = entry;
  ++entries;
}

/// Drops a bucket's cleared entries, and moves those that belong elsewhere after a split.
void InternPool::Table::sweep(std::size_t bucket) {
  for (Field<Object>* link = &buckets[bucket]; *link;) {
    const Ptr entry = link->cast<Entry>();
    const bool is_alive = !entry->refers_to(nullptr);
    const std::size_t home = bucket_for(entry->hash);
    if (is_alive && home == bucket) {
      link = &entry->chain;
      continue;
    }
    *link = entry->chain;
    if (is_alive) {
      entry->chain = buckets[home];
      buckets[home] = entry;
    } else {
      --entries;
    }
  }
}

Ptr<String> new_string(Mutator& m, std::string_view text) {
  checks::outside_heap(text.data());
  const Local string{m, m.make_array<char>(text.size())};
  copy_text(m, string, 0, text);
  return string;
}

void copy_text(Mutator& m, const Local<String>& string, std::size_t at, std::string_view text) {
  for (std::size_t done = 0; done < text.size();) {
    if (done != 0) m.poll();
    done += text.copy(string->data() + at + done, 64_KiB, done);
  }
}

std::string to_string(Ptr<String> string) { return {string->data(), string->size()}; }

Ptr<String> intern(Mutator& m, std::string_view text) {
  return m.state().world.parts().pool->intern(m, text);
}

}  // namespace tessera::internals
