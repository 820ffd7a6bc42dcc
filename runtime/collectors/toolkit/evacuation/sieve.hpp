#pragma once

#include <tessera/regions/object/object.hpp>

namespace tessera::internals {

/// Visits those slots of an array whose targets pass `test`. Which ones do is as good as random, so
/// it tests 64 with no branch before it visits any. That also lets the tests' cache misses overlap.
///
/// `test(target)` must not branch either. For a slot with no object it is given the
/// slot's own address, and its answer is ignored. A slot may have changed before its visit.
template <class Test, class Visit>
[[gnu::always_inline]] inline void sieve_slots(Range slots, Test&& test, Visit&& visit) {
  while (slots.begin < slots.end) {
    const Range part{slots.begin, std::min(slots.begin + 64 * sizeof(Ref), slots.end)};
    std::uint64_t passed = 0;
    for (Address slot = part.end; slot != part.begin;) {
      slot -= sizeof(Ref);
      const auto ref = static_cast<Word>(load_ref(slot_at(slot)));
      const Address has_object = static_cast<Address>(ref != 0) & ~ref;
      const Address target = slot ^ ((slot ^ unpack(ref)) & (0 - has_object));
      passed = 2 * passed + (has_object & Address{test(target)});
    }
    for (; passed != 0; passed &= passed - 1)
      visit(part.begin + static_cast<unsigned>(std::countr_zero(passed)) * sizeof(Ref));
    slots.begin = part.end;
  }
}

/// The same for a part of an array's elements. Slots that lie among other data are not worth a
/// test, so all those of an array of records are visited.
template <class Test, class Visit>
[[gnu::always_inline]] inline void sieve_slots(Address array, Header header, Range part,
                                               Test&& test, Visit&& visit) {
  if (header.layout().shape == Shape::reference_array) [[likely]]
    return sieve_slots(part, test, visit);
  for_each_record_slot(array, header, part, visit);
}

}  // namespace tessera::internals
