#pragma once

#include <tessera/runtime/collectors/policy/heap_sizing.hpp>
#include <tessera/runtime/collectors/policy/marking_start.hpp>
#include <tessera/runtime/collectors/policy/old_selection.hpp>
#include <tessera/runtime/collectors/policy/tenuring.hpp>
#include <tessera/runtime/collectors/policy/young_sizing.hpp>

namespace tessera::policy {

/// Calls `visit.operator()<Interface>()` for each kind of policy.
template <class Visit>
void for_each_interface(Visit visit) {
  visit.template operator()<YoungSizing>();
  visit.template operator()<Tenuring>();
  visit.template operator()<MarkingStart>();
  visit.template operator()<OldSelection>();
  visit.template operator()<HeapSizing>();
}

/// The policies that a heap's options name for its generations.
struct Policies {
  explicit Policies(const HeapOptions& options)
      : young_sizing{chosen<YoungSizing>(options)},
        tenuring{chosen<Tenuring>(options)},
        marking_start{chosen<MarkingStart>(options)},
        old_selection{chosen<OldSelection>(options)} {}

  void report(Figures& figures) const {
    young_sizing->report(figures);
    tenuring->report(figures);
    marking_start->report(figures);
    old_selection->report(figures);
  }

  std::unique_ptr<YoungSizing> young_sizing;
  std::unique_ptr<Tenuring> tenuring;
  std::unique_ptr<MarkingStart> marking_start;
  std::unique_ptr<OldSelection> old_selection;
};

}  // namespace tessera::policy
