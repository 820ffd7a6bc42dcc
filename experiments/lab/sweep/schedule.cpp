#include <utility>

#include <boost/crc.hpp>
#include <fmt/format.h>

#include <tessera/experiments/io/table.hpp>
#include <tessera/experiments/lab/sweep/heaps.hpp>
#include <tessera/experiments/lab/sweep/schedule.hpp>

namespace tessera::experiments {
namespace {

/// What the names in a plan's cells stand for. It has been through text, as a saved plan has.
Json meanings_in(const Plan& plan) {
  return Json::parse(to_text({{"subject", plan.subject}, {"configs", plan.configs}}));
}

bool only_adds_a_name(const Json& change) {
  constexpr std::array kByName{"/configs", "/subject/descriptions", "/subject/traces",
                               "/subject/arguments"};
  const std::string path = change.at("path");
  return change.at("op") == "add" &&
         std::ranges::count(kByName, path.substr(0, path.rfind('/'))) != 0;
}

}  // namespace

Schedule Schedule::of(const Plan& plan) {
  Schedule schedule;
  schedule.extend(plan);
  schedule.id = fmt::format("{:08x}", short_digest(to_text(schedule.to_json())));
  return schedule;
}

std::string Schedule::obstacle_to(const Plan& wider) const {
  for (const Axis& axis : wider.axes) {
    if (plan.values_of(axis.flag).empty()) return fmt::format("it has no {}", axis.flag);
  }
  const std::vector<Settings> listed = wider.points();
  const std::set<Settings> points{listed.begin(), listed.end()};
  for (const Settings& point : plan.points()) {
    if (!points.contains(point)) return fmt::format("this one lacks {}", describe(point));
  }
  for (const Json& change : Json::diff(meanings_in(plan), meanings_in(wider))) {
    if (!only_adds_a_name(change)) return "they differ at " + change.at("path").get<std::string>();
  }
  return wider.runs < plan.runs ? "it has " + counted(plan.runs, "run") : "";
}

// The new cells get the runs that they are behind by in rounds of their own.
void Schedule::extend(const Plan& wider) {
  const unsigned earlier_runs = std::exchange(plan, wider).runs;
  const std::size_t first_new = cells.size();
  CellIndex index{cells};
  for (const Settings& point : plan.points()) {
    if (index.find(point)) continue;
    const Settings planned = plan.cell_at(point);
    index.add(cells.emplace_back(Cell{planned, plan.settings_of(planned)}));
  }
  give_heaps(plan, cells, first_new);
  std::mt19937 random{short_digest(to_text(to_json()))};
  add_rounds(plan.runs - earlier_runs, 0, random);
  add_rounds(earlier_runs, first_new, random);
}

// The cells that do the same work are those that will be compared. They stay together in a round,
// so that the machine has little time to drift between them.
void Schedule::add_rounds(unsigned count, std::size_t first_cell, std::mt19937& random) {
  std::map<Settings, std::vector<std::size_t>> by_work;
  for (std::size_t i = first_cell; i < cells.size(); ++i)
    by_work[work_in(cells[i].planned)].push_back(i);
  std::vector<std::vector<std::size_t>> groups;
  groups.reserve(by_work.size());
  for (auto& [work, group] : by_work) groups.push_back(std::move(group));
  for (; count != 0; --count) {
    std::ranges::shuffle(groups, random);
    for (std::vector<std::size_t>& group : groups) {
      std::ranges::shuffle(group, random);
      jobs.insert(jobs.end(), group.begin(), group.end());
    }
    rounds.resize(jobs.size(), rounds.empty() ? 0 : rounds.back() + 1);
  }
}

Schedule Schedule::from(const Json& json) {
  if (json.at("format") != "tessera-sweep") throw ConfigurationError{"this is not a sweep"};
  if (json.at("format_version") > kFormatVersion)
    throw ConfigurationError{"its format is newer than this version of Tessera"};
  Schedule schedule;
  json.at("plan").get_to(schedule.plan);
  json.at("jobs").get_to(schedule.jobs);
  json.at("id").get_to(schedule.id);
  for (const Json& cell : json.at("cells"))
    schedule.cells.push_back(
        {cell.at("planned").get<Settings>(), cell.at("settings").get<Settings>()});
  if (schedule.cells.empty()) throw ConfigurationError{"it has no cells"};
  // In version 1, every round has every cell.
  for (std::size_t job = 0; job < schedule.jobs.size(); ++job) {
    schedule.rounds.push_back(json.at("format_version") == 1
                                  ? job / schedule.cells.size()
                                  : json.at("rounds").at(job).get<std::size_t>());
  }
  return schedule;
}

Json Schedule::to_json() const {
  Json all = Json::array();
  for (const Cell& cell : cells)
    all.push_back({{"planned", cell.planned}, {"settings", cell.settings}});
  return {{"format", "tessera-sweep"},
          {"format_version", kFormatVersion},
          {"id", id},
          {"plan", plan},
          {"cells", all},
          {"jobs", jobs},
          {"rounds", rounds}};
}

std::uint32_t short_digest(std::string_view text) {
  boost::crc_32_type digest;
  digest.process_bytes(text.data(), text.size());
  return digest.checksum();
}

}  // namespace tessera::experiments
