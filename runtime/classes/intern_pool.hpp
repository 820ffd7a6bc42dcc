#pragma once

#include <tessera/runtime/classes/classes.hpp>
#include <tessera/runtime/references/references.hpp>

namespace tessera::internals {

/// Hash tables in the heap, whose entries are phantom references to the strings. A table grows by
/// splitting one bucket at a time (linear hashing), so no thread is ever long from a safepoint.
///
/// No lock is held across a safepoint, so a pause finds them all free.
class InternPool final : public ReferenceOwner {
 public:
  explicit InternPool(References& references);

  Ptr<String> intern(Mutator& m, std::string_view text);
  std::size_t size();

  /// Unlinks the entries that have been cleared.
  void unload(const std::function<void()>& poll) override;

 private:
  struct Entry;

  struct alignas(kCacheLine) Table {
    std::mutex mutex;
    SegmentedArray buckets;
    std::size_t bucket_count = 0;
    std::size_t entries = 0;
    std::size_t next_to_sweep = 0;

    std::size_t bucket_for(std::uint32_t hash) const;
    Ptr<String> find(std::uint32_t hash, std::string_view text) const;
    void insert(Ptr<Entry> entry);
    void sweep(std::size_t bucket);
  };

  std::array<Table, 16> tables_;
};

}  // namespace tessera::internals
