#include <set>

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>

#include <tessera/experiments/io/inputs.hpp>
#include <tessera/experiments/io/table.hpp>
#include <tessera/experiments/lab/hotspot.hpp>
#include <tessera/experiments/lab/sweep/plan.hpp>
#include <tessera/experiments/run/description_file.hpp>
#include <tessera/experiments/run/run_flags.hpp>
#include <tessera/runtime/options/quantities.hpp>

namespace tessera::experiments {
namespace {

std::size_t place_of_axis(std::string_view flag) {
  return static_cast<std::size_t>(std::ranges::find(axis_kinds(), flag, &AxisKind::flag) -
                                  axis_kinds().begin());
}

std::vector<std::string> split_at(const std::string& text, const char* separators) {
  std::vector<std::string> parts;
  boost::split(parts, text, boost::is_any_of(separators));
  for (std::string& part : parts) boost::trim(part);
  return parts;
}

std::string workload_name(const std::string& name) {
  if (name.find('/') == std::string::npos) return std::string{workloads::find_workload(name).name};
  throw ConfigurationError{
      fmt::format("{:?} is no .toml file or trace; a program of your own goes after --", name)};
}

/// A trace goes by its file's name, or by its path if another has that name.
std::string add_trace(const std::string& file, Plan& plan) {
  load_workload(file);
  plan.files.emplace_back(file);
  const std::string path = canonical(Path{file});
  std::string name = printable(Path{file}.filename());
  if (plan.subject.traces.try_emplace(name, path).first->second == path) return name;
  return plan.subject.traces.try_emplace(printable(path), path).first->first;
}

/// A described workload goes by its file's name, or by its path if a different one has that name.
std::vector<std::string> add_workloads(const std::vector<std::string>& given, Plan& plan) {
  std::map<std::string, std::string> texts;
  std::map<std::string, std::set<std::string>> texts_by_file_name;
  for (const std::string& file : given) {
    if (!is_toml_name(file)) continue;
    const std::string& text = texts[file] = read_toml(file);
    described_workload(text, file);
    texts_by_file_name[printable(Path{file}.filename())].insert(text);
    plan.files.emplace_back(file);
  }
  std::vector<std::string> names;
  for (const std::string& one : given) {
    if (one == "all") {
      for (const auto* kind : workloads::workload_kinds()) names.emplace_back(kind->name);
    } else if (is_trace_name(one)) {
      names.push_back(add_trace(one, plan));
    } else if (is_toml_name(one)) {
      std::string name = printable(Path{one}.filename());
      if (texts_by_file_name.at(name).size() > 1) name = printable(one);
      std::string& text = plan.subject.descriptions[name];
      if (std::ranges::count(names, name) != 0 && text != texts.at(one))
        throw ConfigurationError{fmt::format("two workloads would both be called {:?}", name)};
      text = texts.at(one);
      names.push_back(name);
    } else {
      names.push_back(workload_name(one));
    }
  }
  return names;
}

std::vector<std::string> axis_values(const Entry& entry, Plan& plan) {
  std::vector<std::string> values;
  for (const std::string& given : entry.values) {
    const bool is_one =
        entry.key == "cpus" || (entry.key == "workload" && std::filesystem::exists(given));
    for (const std::string& text : is_one ? std::vector{given} : split_at(given, ","))
      values.push_back(entry.key == "workload" ? text : canonical(entry.key, text));
  }
  return entry.key == "workload" ? add_workloads(values, plan) : values;
}

void set_key(Plan& plan, const Entry& entry) {
  if (!entry.tables.empty()) throw ConfigurationError{"unknown key; a plan has no sections"};
  if (entry.key == "runs") {
    plan.runs = static_cast<unsigned>(parse_count(entry.single(), 1, 1000));
  } else if (entry.key == "time-limit") {
    plan.subject.time_limit_s = in_seconds(parse_span(entry.single()));
    if (plan.subject.time_limit_s == 0) throw ConfigurationError{"it must be more than zero"};
  } else if (entry.key == "program") {
    plan.subject.program = entry.values;
    if (Json::parse(to_text(entry.values)) != Json(entry.values))
      throw ConfigurationError{"the command is not UTF-8"};
  } else if (entry.key == "directory") {
    plan.subject.directory = weakly_canonical(absolute(Path{entry.single()}));
  } else if (place_of_axis(entry.key) < axis_kinds().size()) {
    plan.set_axis(entry.key, axis_values(entry, plan));
  } else if (entry.key != "tie") {
    throw ConfigurationError{"unknown key; `tessera sweep --help` lists the keys, as flags"};
  }
}

/// An axis with no values of its own takes those of its partner.
void add_tie(Plan& plan, const std::string& text) {
  std::vector<std::string> flags = split_at(boost::replace_all_copy(text, "_", "-"), "=,");
  std::vector<std::string> lead;
  for (std::string& flag : flags) {
    if (flag == "workers") flag = "gc-workers";
    if (place_of_axis(flag) == axis_kinds().size())
      throw ConfigurationError{fmt::format("{:?} is not an axis", flag)};
    if (lead.empty()) lead = plan.values_of(flag);
  }
  if (flags.size() < 2 || lead.empty())
    throw ConfigurationError{"a tie is like gc-workers=threads, and one of its axes needs values"};
  std::vector<std::string>& tie = plan.ties.emplace_back();
  for (const std::string& flag : flags) {
    if (plan.values_of(flag).empty())
      plan.set_axis(flag, axis_values({.key = flag, .values = lead}, plan));
    if (plan.values_of(flag).size() != lead.size())
      throw ConfigurationError{
          fmt::format("the axes of {:?} differ in their number of values", text)};
    for (const auto& other : plan.ties) {
      if (std::ranges::count(other, flag) != 0)
        throw ConfigurationError{fmt::format("{} is tied twice; write a=b=c", flag)};
    }
    tie.push_back(flag);
  }
  std::ranges::sort(tie);
}

void check_subject(Plan& plan, const std::map<std::string, const Entry*>& given) {
  const bool is_program = !plan.subject.program.empty();
  if (is_program == given.contains("workload")) {
    throw ConfigurationError{"name a workload or a plan, or else a program of your own after --"};
  }
  if (!is_program) {
    plan.subject.directory.clear();
    return;
  }
  if (plan.subject.directory.empty()) plan.subject.directory = std::filesystem::current_path();
  std::ranges::move(files_named_in(plan.subject.program, plan.subject.directory),
                    std::back_inserter(plan.files));
  for (const char* flag : {"threads", "shards", "seed", "rate"}) {
    if (given.contains(flag) && !plan.subject.mentions(flag))
      given.at(flag)->refuse(
          fmt::format("the program would not know; put {{{}}} in its arguments", flag));
  }
}

void check_cells(const Plan& plan, const std::map<std::string, const Entry*>& given) {
  std::set<Settings> seen;
  std::set<Settings> work_of_twins;
  for (const Settings& cell : plan.cells()) {
    if (!seen.insert(cell).second)
      throw ConfigurationError{fmt::format("the plan has this twice: {}", describe(cell))};
    if (runs_twin(cell) && work_of_twins.insert(work_in(cell)).second) {
      given.at("collector")->with_place([&] { require_twin(plan.subject, cell); });
    }
  }
}

}  // namespace

Plan Plan::from(const std::vector<Entry>& entries) {
  Plan plan;
  // NOLINTNEXTLINE(concurrency-mt-unsafe)
  if (const char* base = std::getenv("TESSERA_OPTIONS")) plan.subject.base_options = base;
  std::map<std::string, const Entry*> given;
  for (const Entry& entry : entries) {
    entry.with_place([&] { set_key(plan, entry); });
    given[entry.key] = &entry;
  }
  if (const auto tie = given.find("tie"); tie != given.end()) {
    for (const std::string& text : tie->second->values)
      tie->second->with_place([&] { add_tie(plan, text); });
  }
  check_subject(plan, given);
  check_cells(plan, given);
  return plan;
}

std::vector<Settings> Plan::cells() const {
  std::vector<Settings> cells{{}};
  for (const Axis& axis : axes) {
    if (cells.front().contains(axis.flag)) continue;
    std::vector<std::string> together{axis.flag};
    for (const auto& tie : ties) {
      if (std::ranges::count(tie, axis.flag) != 0) together = tie;
    }
    if (cells.size() * axis.values.size() * runs > kMostRuns)
      throw ConfigurationError{fmt::format("a plan can have {} runs at most", kMostRuns)};
    std::vector<Settings> more;
    for (const Settings& cell : cells) {
      for (std::size_t i = 0; i < axis.values.size(); ++i) {
        more.push_back(cell);
        for (const std::string& flag : together)
          more.back()[flag] = std::ranges::find(axes, flag, &Axis::flag)->values.at(i);
      }
    }
    cells = std::move(more);
  }
  return cells;
}

Settings Plan::only_cell(std::string_view command) const {
  for (const Axis& axis : axes) {
    if (axis.values.size() > 1)
      throw ConfigurationError{
          fmt::format("{} takes one {}; sweep takes several", command, axis.flag)};
  }
  return cells().front();
}

std::vector<std::string> Plan::values_of(std::string_view flag) const {
  const auto found = std::ranges::find(axes, flag, &Axis::flag);
  return found == axes.end() ? std::vector<std::string>{} : found->values;
}

void Plan::set_axis(const std::string& flag, std::vector<std::string> values) {
  std::erase_if(axes, [&](const Axis& axis) { return axis.flag == flag; });
  if (values.empty()) return;
  axes.push_back({flag, std::move(values)});
  std::ranges::sort(axes, {}, [](const Axis& axis) { return place_of_axis(axis.flag); });
}

std::vector<Entry> entries_for_target(const std::string& target) {
  std::vector<Entry> entries;
  if (is_toml_name(target) &&
      (target.find(',') == std::string::npos || std::filesystem::exists(target)))
    entries = parse_toml(read_toml(target), target);
  const auto describes = [](const Entry& entry) {
    return entry.key == "objects" || entry.key == "live-size";
  };
  if (entries.empty() || std::ranges::any_of(entries, describes))
    return {{"workload", "workload", {target}}};

  // A plan's paths start from its own folder.
  const Path folder = Path{target}.parent_path();
  entries.insert(entries.begin(), {"directory", target, {"."}});
  for (Entry& entry : entries) {
    for (std::string& value : entry.values) {
      const bool is_file =
          entry.key == "workload" && (is_toml_name(value) || is_trace_name(folder / value));
      if (entry.key == "directory" || is_file) value = folder / value;
    }
  }
  return entries;
}

}  // namespace tessera::experiments
