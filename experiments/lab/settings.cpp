#include <charconv>

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <tessera/experiments/lab/cpu_choice.hpp>
#include <tessera/experiments/lab/hotspot.hpp>
#include <tessera/experiments/lab/settings.hpp>
#include <tessera/experiments/run/run_flags.hpp>
#include <tessera/runtime/collectors/registry.hpp>
#include <tessera/runtime/options/option_table.hpp>
#include <tessera/runtime/options/quantities.hpp>

namespace tessera::experiments {
namespace {

const OptionRow* find_heap_option(std::string_view flag) {
  const auto found = std::ranges::find(option_table(), flag, &OptionRow::flag);
  return found == option_table().end() ? nullptr : &*found;
}

std::string span_text(Duration time) {
  if (time == Duration{}) return "0s";
  auto count = time.count();
  std::size_t unit = 0;
  for (; unit < 3 && count % 1000 == 0; ++unit) count /= 1000;
  return fmt::format("{}{}", count, std::array{"ns", "us", "ms", "s"}.at(unit));
}

std::optional<double> number_before(std::string_view text,
                                    std::initializer_list<std::string_view> units) {
  double number = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const std::string unit = boost::trim_copy(std::string{rest, text.data() + text.size()});
  if (error == std::errc{} && std::ranges::count(units, unit) != 0) return number;
  return {};
}

struct Spelling {
  std::string operator()(std::size_t bytes) const { return size_text(bytes); }
  std::string operator()(unsigned count) const { return std::to_string(count); }
  std::string operator()(std::optional<unsigned> count) const { return std::to_string(*count); }
  std::string operator()(bool is_on) const { return is_on ? "on" : "off"; }
  std::string operator()(Duration time) const { return span_text(time); }
  std::string operator()(const std::string& name) const { return name; }
};

std::string canonical_option(const OptionRow& row, const std::string& text) {
  HeapOptions options{.size = 1_GiB, .read_environment = false};
  row.set(options, text);
  // Other values are right or wrong only beside the rest, or on the machine that runs them.
  if (row.value_name == "NAME" || row.flag == "region-size") std::ignore = Configuration{options};
  if (row.flag == "pause-goal" && options.pause_goal == kNoPauseGoal) return "off";
  return std::visit([&](const auto& value_in) { return Spelling{}(value_in(options)); },
                    row.member);
}

}  // namespace

const std::vector<AxisKind>& axis_kinds() {
  static const std::vector<AxisKind> kinds = [] {
    std::vector<AxisKind> all{
        {"workload", "NAME", "A built-in workload, `all`, or a .toml file"},
        {"config", "NAME", "Run only these of the plan's configurations"},
        {"cores", "N", "Keep the whole process on this many cores"},
        {"placement", "NAME", "Which cores those are: compact (default), separate or spread"}};
    for (const RunFlag& row : run_flags()) all.push_back({row.flag, row.value_name, row.help});
    for (const OptionRow& row : option_table()) {
      if (row.value_name != "FILE")
        all.push_back({row.flag, std::string{row.value_name}, std::string{row.help}});
    }
    return all;
  }();
  return kinds;
}

std::string canonical(const std::string& flag, const std::string& text) {
  if (flag == "cores") return std::to_string(parse_count(text, 1, 1024));
  if (flag == "placement") {
    if (std::ranges::count(kCpuPlacements, text) == 0) refuse_name(flag, text, kCpuPlacements);
    return text;
  }
  if (flag == "collector" && is_hotspot(text)) return text;
  if (const auto factor = heap_multiple(text); factor && flag == "heap") {
    if (*factor >= 0.1 && *factor <= 1000) return fmt::format("{}x", *factor);
    throw ConfigurationError{fmt::format("{:?} is not a multiple from 0.1x to 1000x", text)};
  }
  if (const auto share = heap_share(text); share && flag == "heap") {
    if (*share >= 0.01 && *share <= 1000) return fmt::format("{:g}%", 100 * *share);
    throw ConfigurationError{fmt::format("{:?} is not from 1% to 100000%", text)};
  }
  if (const RunFlag* row = find_run_flag(flag)) {
    RunPlan plan;
    row->set(plan, text);
    if (row->value_name == "TIME") return span_text(parse_span(text));
    return std::to_string(std::stoull(text));
  }
  return canonical_option(*find_heap_option(flag), text);
}

std::string size_text(std::size_t bytes) {
  std::size_t unit = 0;
  for (; unit < 4 && bytes != 0 && bytes % 1024 == 0; ++unit) bytes /= 1024;
  return fmt::format("{}{}", bytes, std::array{"", "K", "M", "G", "T"}.at(unit));
}

std::optional<double> heap_multiple(std::string_view text) {
  return number_before(text, {"x", "X", "×"});
}

std::optional<double> heap_share(std::string_view text) {
  const std::optional<double> percent = number_before(text, {"%"});
  return percent ? std::optional{*percent / 100} : std::nullopt;
}

std::string value_of(const Settings& settings, const std::string& flag) {
  const auto found = settings.find(flag);
  return found == settings.end() ? "" : found->second;
}

bool is_paced(const Settings& settings) {
  return settings.contains("rate") && settings.at("rate") != "0";
}

std::optional<double> magnitude(const std::string& text) try {
  if (const auto factor = heap_multiple(text)) return factor;
  if (const auto share = heap_share(text)) return share;
  if (text == "0") return 0;
  return text.ends_with('s') ? static_cast<double>(parse_span(text).count())
                             : static_cast<double>(parse_size(text));
} catch (const ConfigurationError&) {
  return {};
}

bool is_heap_option(std::string_view flag) { return find_heap_option(flag) != nullptr; }

Settings work_in(Settings settings) {
  constexpr std::array kOfTheWork{"workload", "cores", "placement", "cpus"};
  std::erase_if(settings, [&](const auto& item) {
    return std::ranges::count(kOfTheWork, item.first) == 0 && !find_run_flag(item.first);
  });
  return settings;
}

std::string describe(const Settings& settings) {
  std::vector<std::string> parts;
  for (const auto& [flag, value] : settings) {
    const bool names_itself = flag == "workload" || flag == "config" || flag == "collector";
    parts.push_back(names_itself ? value : fmt::format("{} {}", flag, value));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

void apply_settings(const Settings& settings, RunPlan& plan) {
  for (const auto& [flag, value] : settings) {
    if (const RunFlag* row = find_run_flag(flag)) row->set(plan, value);
    if (const OptionRow* row = find_heap_option(flag)) row->set(plan.heap, value);
  }
}

}  // namespace tessera::experiments
