#pragma once

// std::sort never polls, so on a large array it would hold up every pause. This one gives it short
// runs, and then merges those between two arrays, with a poll after each step.

#include <tessera/runtime/containers/vector.hpp>

namespace tessera::internals {
namespace detail {

/// Merges the sorted runs [left, middle) and [middle, end) into the same places of `to`.
template <class E, class Less>
void merge_runs(Mutator& m, const Local<Array<E>>& from, const Local<Array<E>>& to,
                std::size_t left, std::size_t middle, std::size_t end, Less& less) {
  for (std::size_t right = middle, done = left; done < end; m.poll()) {
    const E* const source = from->data();
    E* const target = to->data();
    for (const std::size_t stop = std::min(done + kElementsBetweenPolls, end); done < stop;
         ++done) {
      const bool takes_right = left == middle || (right < end && less(source[right], source[left]));
      target[done] = source[takes_right ? right++ : left++];
    }
  }
}

template <class E, class Less>
void sort_start_of(Mutator& m, Ptr<Array<E>> array, std::size_t size, Less less) {
  constexpr std::size_t kRun = 256;
  const Local elements{m, array};
  Local<Array<E>> to{m, size > kRun ? m.make_array<E>(size) : nullptr};
  Local from{m, elements};
  for (std::size_t start = 0; start < size; start += kRun, m.poll())
    std::sort(from->data() + start, from->data() + std::min(start + kRun, size), std::ref(less));
  for (std::size_t run = kRun; run < size; run *= 2, swap(from, to)) {
    for (std::size_t start = 0; start < size; start += 2 * run)
      merge_runs(m, from, to, start, std::min(start + run, size), std::min(start + 2 * run, size),
                 less);
  }
  if (from != elements) m.copy(elements, 0, from, 0, size);
}

}  // namespace detail

/// Sorts an Array or a Vector. `less` must not collect. It needs a second array as long, and if
/// that throws OutOfMemory nothing has changed.
template <AnyHandle H, class Less = std::less<>>
void sort(Mutator& m, const H& sequence, Less less = {}) {
  if constexpr (kIsArray<typename H::Target>) {
    detail::sort_start_of(m, sequence.get(), sequence.size(), less);
  } else {
    detail::sort_start_of(m, sequence.storage(), sequence.size(), less);
  }
}

}  // namespace tessera::internals
