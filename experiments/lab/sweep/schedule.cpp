#include <numeric>
#include <random>

#include <boost/crc.hpp>
#include <fmt/format.h>

#include <tessera/experiments/lab/min_heap.hpp>
#include <tessera/experiments/lab/sweep/schedule.hpp>
#include <tessera/runtime/collectors/registry.hpp>

namespace tessera::experiments {
namespace {

Json plan_json(const Plan& plan) {
  Json axes = Json::object();
  for (const Axis& axis : plan.axes) axes[axis.flag] = axis.values;
  return {{"subject", plan.subject}, {"axes", axes}, {"ties", plan.ties}, {"runs", plan.runs}};
}

/// A heap is rounded down to whole regions, so only a multiple of this is the same for every cell.
std::size_t heap_unit(const Plan& plan) {
  double unit = 0;
  for (const std::string& size : plan.values_of("region-size"))
    unit = std::max(unit, *magnitude(size));
  return static_cast<std::size_t>(unit);
}

/// Nothing for one of HotSpot's collectors, or a cell that will show as refused.
std::optional<Configuration> default_heap(const Subject& subject, const Settings& settings) try {
  return Configuration{subject.run_plan(settings).heap};
} catch (const ConfigurationError&) {
  return {};
}

/// Left to itself each collector would have a heap to suit it, and the comparison would be void.
/// They all get the largest of those, except that one which frees nothing keeps all it can get.
void share_default_heaps(const Subject& subject, std::vector<Cell>& cells, std::size_t unit) {
  std::map<Settings, std::size_t> largest;
  std::vector<Cell*> sharers;
  for (Cell& cell : cells) {
    const Settings work = work_in(cell.planned);
    std::optional<Configuration> own = default_heap(subject, cell.planned);
    if (own && !own->properties.reclaims) continue;
    if (!own) own = default_heap(subject, work);
    if (own) largest[work] = std::max(largest[work], own->options.size);
    sharers.push_back(&cell);
  }
  for (Cell* cell : sharers) {
    if (const std::size_t heap = largest[work_in(cell->planned)]; heap != 0)
      cell->settings["heap"] = size_text(align_up(heap, std::max(unit, 1_MiB)));
  }
}

}  // namespace

std::string heap_for_multiple(const Subject& subject, const Settings& cell, std::size_t unit,
                              std::map<Settings, std::size_t>& minimums) {
  Settings work = work_in(cell);
  if (!subject.mentions("cores")) work.erase("cores");
  if (!minimums.contains(work)) minimums[work] = find_min_heap(subject, work, 1).bytes;
  const auto bytes = static_cast<std::size_t>(*heap_multiple(cell.at("heap")) *
                                              static_cast<double>(minimums[work]));
  return size_text(align_up(bytes, std::max({unit, std::bit_floor(bytes / 128), 64_KiB})));
}

Schedule Schedule::of(const Plan& plan) {
  Schedule schedule{.plan = plan};
  std::map<Settings, std::size_t> minimums;
  for (const Settings& planned : plan.cells()) {
    Cell& cell = schedule.cells.emplace_back(Cell{planned, planned});
    cell.settings.erase("data");
    if (planned.contains("heap") && heap_multiple(planned.at("heap")))
      cell.settings["heap"] = heap_for_multiple(plan.subject, planned, heap_unit(plan), minimums);
  }
  if (plan.subject.program.empty() && plan.values_of("heap").empty())
    share_default_heaps(plan.subject, schedule.cells, heap_unit(plan));

  const std::uint32_t digest = short_digest(to_text(schedule.to_json()));
  schedule.id = fmt::format("{:08x}", digest);

  std::mt19937 random{digest};
  std::vector<std::size_t> round(schedule.cells.size());
  std::iota(round.begin(), round.end(), 0);
  for (unsigned run = 0; run < plan.runs; ++run) {
    std::ranges::shuffle(round, random);
    schedule.jobs.insert(schedule.jobs.end(), round.begin(), round.end());
  }
  return schedule;
}

Schedule Schedule::from(const Json& json) {
  if (json.at("format") != "tessera-sweep") throw ConfigurationError{"this is not a sweep"};
  if (json.at("format_version") > kFormatVersion)
    throw ConfigurationError{"its format is newer than this version of Tessera"};
  const Json& saved = json.at("plan");
  Schedule schedule;
  saved.at("subject").get_to(schedule.plan.subject);
  saved.at("ties").get_to(schedule.plan.ties);
  saved.at("runs").get_to(schedule.plan.runs);
  json.at("jobs").get_to(schedule.jobs);
  json.at("id").get_to(schedule.id);
  for (const auto& axis : saved.at("axes").items())
    schedule.plan.axes.push_back({axis.key(), axis.value().get<std::vector<std::string>>()});
  for (const Json& cell : json.at("cells"))
    schedule.cells.push_back(
        {cell.at("planned").get<Settings>(), cell.at("settings").get<Settings>()});
  return schedule;
}

Json Schedule::to_json() const {
  Json all = Json::array();
  for (const Cell& cell : cells)
    all.push_back({{"planned", cell.planned}, {"settings", cell.settings}});
  return {{"format", "tessera-sweep"},
          {"format_version", kFormatVersion},
          {"id", id},
          {"plan", plan_json(plan)},
          {"cells", all},
          {"jobs", jobs}};
}

std::string Schedule::difference_from(const Plan& other) const {
  const Json changes = Json::diff(plan_json(plan), Json::parse(to_text(plan_json(other))));
  return changes.empty() ? "" : "they differ at " + changes.front().at("path").get<std::string>();
}

std::uint32_t short_digest(std::string_view text) {
  boost::crc_32_type digest;
  digest.process_bytes(text.data(), text.size());
  return digest.checksum();
}

}  // namespace tessera::experiments
