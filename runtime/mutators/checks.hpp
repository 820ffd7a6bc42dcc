#pragma once

// The checked build's guards against misuse. Each ends the process with the place of the mistake.
// In the fast build they are all empty.

#include <tessera/regions/object/layout.hpp>

namespace tessera::internals {

class GlobalTable;
struct MutatorState;

namespace checks {

/// Whether the type lists each Field that `construct` makes. Only the checked build defines it.
void lists_fields(const TypeDescription& type, std::size_t size, void (*construct)(void*));

#if TESSERA_CHECKED

/// Ties a Ptr to the stretch of one thread between two calls that may collect.
class Stamp {
 public:
  Stamp();
  void check(Ref ref) const;

  /// For an iterator of this array, which stays good for as long as the array is pinned.
  void check_iterator(Address array) const;

 private:
  mutable std::uint64_t epoch_;
};

/// Makes every Ptr of this thread stale, whether or not a collection follows.
void may_collect(const MutatorState& mutator);
void own_thread(const MutatorState& mutator);
void local_is_newest(const MutatorState& mutator, const Ref* slot);
void own_table(const GlobalTable& table);
void can_access_heap();
void outside_heap(const void* argument);
void can_hold(Ref value);
void can_load(const Ref& slot);
void can_store(const Ref& slot, Ref value);

/// For a reference from C, which has no stamp: it must lead to an object, and not to its old place.
void is_current(Ref value);
void index_in_bounds(std::size_t index, std::size_t length);
void has_type(Ref ref, TypeId type);

/// Spans a managed constructor, whose Fields must be the ones that its type lists.
class Construction : detail::NonCopyable {
 public:
  explicit Construction(Address object);
  ~Construction();
};

void field_constructed(const Ref& slot);
void field_moved(const Ref& slot);

#else

class Stamp {
 public:
  void check(Ref /*ref*/) const {}
};

inline void may_collect(const MutatorState& /*mutator*/) {}
inline void own_thread(const MutatorState& /*mutator*/) {}
inline void local_is_newest(const MutatorState& /*mutator*/, const Ref* /*slot*/) {}
inline void own_table(const GlobalTable& /*table*/) {}
inline void can_access_heap() {}
inline void outside_heap(const void* /*argument*/) {}
inline void can_hold(Ref /*value*/) {}
inline void can_load(const Ref& /*slot*/) {}
inline void is_current(Ref /*value*/) {}
inline void can_store(const Ref& /*slot*/, Ref /*value*/) {}
inline void index_in_bounds(std::size_t /*index*/, std::size_t /*length*/) {}
inline void has_type(Ref /*ref*/, TypeId /*type*/) {}
inline void field_constructed(const Ref& /*slot*/) {}
inline void field_moved(const Ref& /*slot*/) {}

struct Construction {
  explicit Construction(Address /*object*/) {}
};

#endif

}  // namespace checks
}  // namespace tessera::internals
