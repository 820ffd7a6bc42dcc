#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include <tessera/experiments/io/table.hpp>
#include <tessera/experiments/lab/describe/portrait_output.hpp>

namespace tessera::experiments {
namespace {

constexpr const char* kLegend =
    "Turnover is what was allocated, over the peak of the live data. The nursery is the last\n"
    "4 MiB that were allocated, and an object is young while it is among them. Stores are those\n"
    "of references into the heap, and leave out the ones that initialise an object.";

constexpr std::size_t kOldToYoung = 4;
static_assert(kStoreKindNames[kOldToYoung] == "old_to_young");

double part(auto some, auto whole) {
  return static_cast<double>(some) / static_cast<double>(whole);
}
std::string percent(double share) {
  return std::isfinite(share) ? fmt::format("{:.1f}%", 100 * share) : "";
}
std::string mebibytes(auto bytes) { return rounded(part(bytes, 1_MiB)); }

Table methodology_table(std::span<const Portrait> portraits) {
  Table table{{{"workload", "allocated MiB", "MiB/s", "peak live MiB", "turnover", "mean size B",
                "in arrays", "nursery survival", "stores/KiB", "old to young"}}};
  for (const Portrait& one : portraits) {
    const std::size_t allocated = one.profile.allocated_bytes;
    table.rows.push_back(
        {one.name, mebibytes(allocated), mebibytes(one.allocated_bytes_per_s()),
         mebibytes(one.peak_live_bytes()), rounded(part(allocated, one.peak_live_bytes())),
         rounded(part(allocated, one.objects())), percent(part(one.profile.array_bytes, allocated)),
         percent(one.nursery_survival()), rounded(part(one.stores() * 1_KiB, allocated)),
         percent(part(one.profile.stores[kOldToYoung], one.stores()))});
  }
  return table;
}

std::string bar(double share) {
  return std::string(static_cast<std::size_t>(std::lround(std::fmax(30 * share, 0))), '#');
}

/// The first trace in each twelfth of the run, and the last of all.
Table live_table(const Portrait& one) {
  Table table{{{"allocated", "about s", "alive", ""}}};
  std::size_t next = 0;
  for (const LivePoint& point : one.live) {
    if (point.allocated_bytes < next && &point != &one.live.back()) continue;
    const std::size_t step = std::max<std::size_t>(one.live.back().allocated_bytes / 12, 1);
    next = (point.allocated_bytes / step + 1) * step;
    table.rows.push_back(
        {format_size(point.allocated_bytes),
         fmt::format("{:.2f}", part(point.allocated_bytes, one.allocated_bytes_per_s())),
         format_size(point.live_bytes), bar(part(point.live_bytes, one.peak_live_bytes()))});
  }
  return table;
}

Table sizes_table(const Portrait& one) {
  Table table{{{"size up to", "objects", "of the objects", "of the bytes", ""}}};
  for (const SizeClass& size : one.profile.sizes) {
    const double share = part(size.bytes, one.profile.allocated_bytes);
    table.rows.push_back({format_size(size.up_to), size.objects,
                          percent(part(size.objects, one.objects())), percent(share), bar(share)});
  }
  return table;
}

Table ages_table(const Portrait& one) {
  Table table{{{"age up to", "alive", ""}}};
  for (const AgeClass& age : one.profile.ages)
    table.rows.push_back({format_size(age.up_to), percent(age.survival), bar(age.survival)});
  return table;
}

Table stores_table(const Portrait& one) {
  Table table{{{"kind", "stores", "share", ""}}};
  for (std::size_t kind = 0; kind < kStoreKindNames.size(); ++kind) {
    const double share = part(one.profile.stores.at(kind), one.stores());
    table.rows.push_back({boost::replace_all_copy(std::string{kStoreKindNames.at(kind)}, "_", " "),
                          one.profile.stores.at(kind), percent(share), bar(share)});
  }
  return table;
}

Json portrait_json(const Portrait& one) {
  const Profile& profile = one.profile;
  Json json{{"name", one.name},
            {"allocated_bytes", profile.allocated_bytes},
            {"allocated_bytes_per_s", one.allocated_bytes_per_s()},
            {"objects", one.objects()},
            {"array_bytes", profile.array_bytes},
            {"slots", profile.slots},
            {"peak_live_bytes", one.peak_live_bytes()},
            {"mean_live_bytes", one.mean_live_bytes()},
            {"nursery_survival", one.nursery_survival()},
            {"live", Json::array()},
            {"sizes", profile.sizes},
            {"ages", profile.ages},
            {"stores", stores_json(profile.stores)},
            {"run", one.result}};
  for (const LivePoint& point : one.live)
    json["live"].push_back(
        {{"allocated_bytes", point.allocated_bytes}, {"live_bytes", point.live_bytes}});
  return json;
}

}  // namespace

std::string portraits_text(std::span<const Portrait> portraits) {
  std::string text = fmt::format("{}\n{}\n", methodology_table(portraits).aligned(), kLegend);
  if (portraits.size() != 1) return text;
  const Portrait& one = portraits.front();
  return fmt::format(
      "{}\nLive data over time:\n{}\nSizes, with headers:\n{}\n"
      "Survival, by the bytes allocated since an object's birth:\n{}\n"
      "Stores, by the object that is written and then the value:\n{}",
      text, live_table(one).aligned(), sizes_table(one).aligned(), ages_table(one).aligned(),
      stores_table(one).aligned());
}

std::string portraits_latex(std::span<const Portrait> portraits) {
  return latex_comment(kLegend) + methodology_table(portraits).latex(1);
}

Json portraits_json(std::span<const Portrait> portraits) {
  Json json{{"format", "tessera-describe"}, {"format_version", 1}, {"workloads", Json::array()}};
  for (const Portrait& one : portraits) json["workloads"].push_back(portrait_json(one));
  return json;
}

}  // namespace tessera::experiments
