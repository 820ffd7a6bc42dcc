#pragma once

// The checked build's guards against misuse. Each ends the process with the place of the mistake.
// In the fast build they are all empty.

#include <tessera/regions/object/layout.hpp>

namespace tessera {

class GlobalTable;
struct MutatorState;

namespace checks {

#if TESSERA_CHECKED

/// Ties a Ptr to the stretch of one thread between two calls that may collect.
class Stamp {
 public:
  Stamp();
  void check(Ref ref) const;

 private:
  std::uint64_t epoch_;
};

/// Makes every Ptr of this thread stale, whether or not a collection follows.
void may_collect(const MutatorState& mutator);
void own_thread(const MutatorState& mutator);
void local_is_newest(const MutatorState& mutator, const Ref* slot);
void own_table(const GlobalTable& table);
void can_access_heap();
void outside_heap(const void* argument);
void can_hold(Ref value);
void can_store(const Ref& slot, Ref value);
void index_in_bounds(std::size_t index, std::size_t length);
void has_type(Ref ref, TypeId type);

/// Spans a managed constructor, whose Fields must be the ones that its type lists.
class Construction : detail::NonCopyable {
 public:
  explicit Construction(Address object);
  ~Construction();
};

void field_constructed(const Ref& slot);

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
inline void can_store(const Ref& /*slot*/, Ref /*value*/) {}
inline void index_in_bounds(std::size_t /*index*/, std::size_t /*length*/) {}
inline void has_type(Ref /*ref*/, TypeId /*type*/) {}
inline void field_constructed(const Ref& /*slot*/) {}

struct Construction {
  explicit Construction(Address /*object*/) {}
};

#endif

}  // namespace checks
}  // namespace tessera
