#include <fmt/format.h>

#include <tessera/runtime/inspection/heap_search.hpp>

namespace tessera::internals {
namespace {

void search_heap(Mutator& m, const Ref* ignored,
                 const std::function<void(const HeapSearch&)>& use) {
  World& world = m.state().world;
  inspect(m, "search", [&](Pause& pause) { use(HeapSearch{world, pause, ignored}); });
}

}  // namespace

std::string RootPath::to_string() const {
  constexpr std::array<std::string_view, 3> kNotes{"", ", softly", ", only for a finalizer"};
  std::string text =
      fmt::format("{} root{}", name_of(root, kRootKindNames), name_of(strength, kNotes));
  for (const PathStep& step : steps) {
    const bool is_first = &step == steps.data();
    if (is_first && !step.field.empty()) text += fmt::format(" ({})", step.field);
    text += is_first ? fmt::format(": {}\n", step.type)
                     : fmt::format("  {}: {}\n", step.field, step.type);
  }
  return text;
}

std::optional<RootPath> why_alive(Mutator& m, Ptr<Object> object) {
  const Ref* const slot = m.state().locals.top();
  const Local followed{m, object};  // another thread's pause may move it before ours begins
  std::optional<RootPath> path;
  search_heap(m, slot, [&](const HeapSearch& search) {
    if (is_object(*slot)) path = search.path_to(target_of(*slot));
  });
  return path;
}

std::vector<HistogramRow> live_histogram(Mutator& m) {
  std::map<TypeId, HistogramRow> by_type;
  search_heap(m, nullptr, [&](const HeapSearch& search) {
    for (const HeapSearch::Visit& visit : search.visits()) {
      const TypeId type = header_at(unpack(visit.object)).type();
      HistogramRow& row = by_type[type];
      if (row.objects++ == 0) row.type = describe(type)->name;
      row.bytes += size_of(unpack(visit.object));
    }
  });
  std::vector<HistogramRow> rows;
  rows.reserve(by_type.size());
  for (auto& [type, row] : by_type) rows.push_back(std::move(row));
  std::ranges::sort(rows, [](const HistogramRow& a, const HistogramRow& b) {
    return std::tie(b.bytes, a.type) < std::tie(a.bytes, b.type);
  });
  return rows;
}

}  // namespace tessera::internals
