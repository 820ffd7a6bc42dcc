#include <set>

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>

#include <tessera/experiments/io/inputs.hpp>
#include <tessera/experiments/io/table.hpp>
#include <tessera/experiments/lab/hotspot.hpp>
#include <tessera/experiments/lab/metrics.hpp>
#include <tessera/experiments/lab/sweep/plan_reader.hpp>
#include <tessera/experiments/run/description_file.hpp>
#include <tessera/experiments/run/run_flags.hpp>
#include <tessera/runtime/options/catalogue.hpp>
#include <tessera/runtime/options/quantities.hpp>

namespace tessera::experiments {
namespace {

using Given = std::map<std::string, const Entry*>;

bool is_axis(std::string_view flag) {
  return std::ranges::count(axis_kinds(), flag, &AxisKind::flag) != 0;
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

/// The names, if each is that of one of the sections.
std::vector<std::string> among(const auto& sections, const std::string& noun,
                               std::vector<std::string> names) {
  if (sections.empty()) throw ConfigurationError{"there is no plan with sections [config.NAME]"};
  std::vector<std::string_view> known;
  known.reserve(sections.size());
  for (const auto& [name, section] : sections) known.emplace_back(name);
  for (const std::string& name : names) {
    if (!sections.contains(name)) refuse_name(noun, name, known);
  }
  return names;
}

std::vector<std::string> axis_values(const Entry& entry, Plan& plan) {
  const bool is_name = entry.key == "workload" || entry.key == "config";
  std::vector<std::string> values;
  for (const std::string& given : entry.values) {
    const bool is_one =
        entry.key == "cpus" || (entry.key == "workload" && std::filesystem::exists(given));
    for (const std::string& text : is_one ? std::vector{given} : split_at(given, ","))
      values.push_back(is_name ? text : canonical(entry.key, text));
  }
  if (!is_name) return values;
  if (entry.key == "config") return among(plan.configs, "configuration", values);
  return plan.subject.arguments.empty() ? add_workloads(values, plan)
                                        : among(plan.subject.arguments, "workload", values);
}

void add_sections(Plan& plan, const Entry& entry) {
  if (entry.key != "config" && entry.key != "workload")
    entry.refuse("unknown key; a plan's sections are [config.NAME] and [workload.NAME]");
  std::vector<std::string> names;
  for (const Entry& section : entry.sections) {
    const std::vector<Entry>& keys = section.tables.front();
    const std::string& name = names.emplace_back(section.key);
    if (name.empty() || name.find_first_of(",=") != std::string::npos)
      section.refuse("a name cannot be empty, or have a comma or an equals sign");
    if (entry.key == "workload") {
      if (keys.size() != 1 || keys.front().key != "arguments")
        section.refuse("a program's workload has the one key `arguments`");
      plan.subject.arguments[name] =
          keys.front().with_place([&] { return words_in(keys.front()); });
      continue;
    }
    plan.configs[name] = Config::from(keys);
    if (!plan.configs[name].is_baseline) continue;
    if (plan.baseline)
      section.refuse(fmt::format("{:?} is the baseline already", plan.baseline->value));
    plan.baseline = {"config", name};
  }
  plan.set_axis(entry.key, names);
}

void set_key(Plan& plan, const Entry& entry) {
  if (!entry.tables.empty()) throw ConfigurationError{"unknown key; a plan has no [[sections]]"};
  if (entry.key == "runs") {
    plan.runs = static_cast<unsigned>(parse_count(entry.single(), 1, 1000));
  } else if (entry.key == "time-limit") {
    plan.subject.time_limit_s = in_seconds(parse_span(entry.single()));
    if (plan.subject.time_limit_s == 0) throw ConfigurationError{"it must be more than zero"};
  } else if (entry.key == "program") {
    plan.subject.program = words_in(entry);
  } else if (entry.key == "directory") {
    plan.subject.directory = weakly_canonical(absolute(Path{entry.single()}));
  } else if (entry.key == "check-output") {
    plan.subject.checks_output = parse_switch(entry.values.back());
  } else if (entry.key == "metrics") {
    plan.compared.clear();
    for (const std::string& name : split_at(boost::join(entry.values, ","), ","))
      plan.compared.push_back(metric(name).name);
  } else if (is_axis(entry.key)) {
    plan.set_axis(entry.key, axis_values(entry, plan));
  } else if (entry.key != "tie" && entry.key != "baseline") {
    throw ConfigurationError{"unknown key; `tessera sweep --help` lists the keys, as flags"};
  }
}

/// An axis with no values of its own takes those of its partner.
void add_tie(Plan& plan, const std::string& text) {
  std::vector<std::string> flags = split_at(boost::replace_all_copy(text, "_", "-"), "=,");
  std::vector<std::string> lead;
  for (std::string& flag : flags) {
    if (flag == "workers") flag = "gc-workers";
    if (!is_axis(flag)) throw ConfigurationError{fmt::format("{:?} is not an axis", flag)};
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

/// The text is a configuration's name, or is like "collector=regional".
void set_baseline(Plan& plan, const std::string& text) {
  const std::vector<std::string> parts = split_at(text, "=");
  Baseline baseline{parts.size() == 1 ? "config" : boost::replace_all_copy(parts.front(), "_", "-"),
                    parts.back()};
  const std::vector<std::string> values = plan.values_of(baseline.flag);
  if (parts.size() > 2 || values.empty() || baseline.flag == "workload") {
    throw ConfigurationError{
        "it names a configuration, or a value of an axis as in collector=regional"};
  }
  if (baseline.flag != "config") baseline.value = canonical(baseline.flag, baseline.value);
  if (std::ranges::count(values, baseline.value) == 0)
    refuse_name(baseline.flag, baseline.value,
                std::vector<std::string_view>{values.begin(), values.end()});
  plan.baseline = baseline;
}

/// The sections that a flag has left out are no part of the plan.
void settle_choices(Plan& plan, const Given& given) {
  const auto drop_unchosen = [&](auto& sections, const char* flag) {
    std::erase_if(sections, [chosen = plan.values_of(flag)](const auto& section) {
      return std::ranges::count(chosen, section.first) == 0;
    });
  };
  drop_unchosen(plan.configs, "config");
  drop_unchosen(plan.subject.arguments, "workload");
  if (!plan.configs.empty() && (!plan.baseline || !plan.configs.contains(plan.baseline->value)))
    plan.baseline = {"config", plan.values_of("config").front()};
  if (const auto entry = given.find("baseline"); entry != given.end())
    entry->second->with_place([&] { set_baseline(plan, entry->second->single()); });
  if (plan.baseline && plan.tied_to(plan.baseline->flag).size() > 1) {
    given.at("tie")->refuse(
        fmt::format("the baseline's axis, {}, cannot be tied; name configurations in its place",
                    plan.baseline->flag));
  }
}

void check_subject(Plan& plan, const Given& given) {
  Subject& subject = plan.subject;
  const bool is_program = !subject.program.empty();
  if (is_program == (given.contains("workload") && subject.arguments.empty()))
    throw ConfigurationError{"name a workload or a plan, or else a program of your own after --"};
  if (!is_program) subject.directory.clear();
  if (is_program && subject.directory.empty()) subject.directory = std::filesystem::current_path();
  for (const auto& [name, config] : plan.configs) {
    if (is_program ? !config.tessera.empty() : !config.program.empty()) {
      throw ConfigurationError{fmt::format(
          "{:?}: `tessera` is for a plan of workloads, and `program` for a plan that has one",
          name)};
    }
    if (!config.tessera.empty()) plan.files.emplace_back(config.tessera);
  }
}

/// Also notes the files that the program may read, unless its words have been `seen`.
void check_program(Plan& plan, const Settings& point, const Given& given,
                   std::set<std::vector<std::string>>& seen) {
  const Subject subject = plan.subject_of(point);
  const Settings settings = plan.settings_of(point);
  const auto refuse = [&](const std::string& flag, const std::string& reason) {
    given.at(point.contains(flag) ? flag : "config")->refuse(reason);
  };
  for (const char* flag : {"threads", "shards", "seed", "rate"}) {
    if (settings.contains(flag) && !subject.mentions(flag))
      refuse(flag, fmt::format("the program would not know; put {{{}}} in its arguments", flag));
  }
  if (heap_share(value_of(settings, "heap")))
    refuse("heap", "a percentage is of a workload's default heap; give a size or a multiple");
  if (const auto [words, is_new] = seen.insert(subject.program_for(settings)); is_new)
    std::ranges::move(files_named_in(*words, subject.directory), std::back_inserter(plan.files));
}

void check_points(Plan& plan, const Given& given) {
  std::set<Settings> seen;
  std::set<Settings> work_of_twins;
  std::set<std::vector<std::string>> programs;
  for (const Settings& point : plan.points()) {
    if (!seen.insert(point).second)
      throw ConfigurationError{fmt::format("the plan has this twice: {}", describe(point))};
    const Settings settings = plan.settings_of(point);
    if (runs_twin(settings) && work_of_twins.insert(work_in(settings)).second) {
      given.at(point.contains("collector") ? "collector" : "config")->with_place([&] {
        require_twin(plan.subject, settings);
      });
    }
    if (!plan.subject.program.empty()) check_program(plan, point, given, programs);
  }
}

/// A plan's paths start from its own folder.
void anchor_paths(std::vector<Entry>& entries, const Path& folder) {
  for (Entry& entry : entries) {
    for (std::string& value : entry.values) {
      const bool is_file =
          entry.key == "workload" && (is_toml_name(value) || is_trace_name(folder / value));
      if (entry.key == "directory" || entry.key == "tessera" || is_file) value = folder / value;
    }
    for (Entry& section : entry.sections) anchor_paths(section.tables.front(), folder);
  }
}

}  // namespace

Plan plan_from(const std::vector<Entry>& entries) {
  Plan plan;
  // NOLINTNEXTLINE(concurrency-mt-unsafe)
  if (const char* base = std::getenv("TESSERA_OPTIONS")) plan.subject.base_options = base;
  Given given;
  for (const Entry& entry : entries) {
    entry.sections.empty() ? entry.with_place([&] { set_key(plan, entry); })
                           : add_sections(plan, entry);
    given[entry.key] = &entry;
  }
  if (const auto tie = given.find("tie"); tie != given.end()) {
    for (const std::string& text : tie->second->values)
      tie->second->with_place([&] { add_tie(plan, text); });
  }
  settle_choices(plan, given);
  check_subject(plan, given);
  check_points(plan, given);
  return plan;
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

  entries.insert(entries.begin(), {"directory", target, {"."}});
  anchor_paths(entries, Path{target}.parent_path());
  return entries;
}

}  // namespace tessera::experiments
