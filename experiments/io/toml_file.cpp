#include <map>
#include <set>

#include <fmt/format.h>
#include <toml++/toml.h>

#include <tessera/experiments/io/table.hpp>
#include <tessera/experiments/io/toml_file.hpp>

namespace tessera::experiments {
namespace {

std::string scalar_text(const toml::node& node, const Entry& entry) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* integer = node.as_integer()) return std::to_string(integer->get());
  if (const auto* real = node.as_floating_point()) return fmt::format("{}", real->get());
  if (const auto* flag = node.as_boolean()) return flag->get() ? "on" : "off";
  entry.refuse("a value is a string, a number, true or false");
}

std::string place_of(const toml::key& key, const std::string& file_name) {
  return printable(fmt::format("{}:{}: {}", file_name, key.source().begin.line, key.str()));
}

std::vector<Entry> entries_of(const toml::table& table, const std::string& file_name);

void add_sections(Entry& entry, const toml::table& table, const std::string& file_name) {
  std::map<toml::source_position, Entry> in_order;
  for (const auto& [name, node] : table) {
    if (!node.is_table()) break;
    in_order[name.source().begin] = {.key = std::string{name.str()},
                                     .place = place_of(name, file_name),
                                     .tables = {entries_of(*node.as_table(), file_name)}};
  }
  if (table.empty() || in_order.size() != table.size())
    entry.refuse("unknown key; a section has a kind and a name, as in [config.short]");
  for (auto& [position, section] : in_order) entry.sections.push_back(std::move(section));
}

std::vector<Entry> entries_of(const toml::table& table, const std::string& file_name) {
  std::vector<Entry> entries;
  std::set<std::string> keys;
  for (const auto& [key, node] : table) {
    Entry& entry = entries.emplace_back();
    entry.key = key.str();
    entry.place = place_of(key, file_name);
    std::ranges::replace(entry.key, '_', '-');
    if (!keys.insert(entry.key).second) entry.refuse("given twice, with dashes and underscores");
    if (node.is_table()) {
      add_sections(entry, *node.as_table(), file_name);
      continue;
    }
    if (!node.is_array()) {
      entry.values.push_back(scalar_text(node, entry));
      continue;
    }
    if (node.as_array()->empty()) entry.refuse("the list is empty");
    for (const toml::node& element : *node.as_array()) {
      if (node.is_array_of_tables()) {
        entry.tables.push_back(entries_of(*element.as_table(), file_name));
      } else {
        entry.values.push_back(scalar_text(element, entry));
      }
    }
  }
  return entries;
}

}  // namespace

void Entry::refuse(std::string_view reason) const {
  const std::string flag = fmt::format("--{}: ", key);
  if (reason.starts_with(flag)) reason.remove_prefix(flag.size());
  throw ConfigurationError{fmt::format("{}: {}", place, reason)};
}

const std::string& Entry::single() const {
  if (values.size() != 1) throw ConfigurationError{"it takes one value"};
  return values.front();
}

std::string read_toml(const Path& path) { return read_text(path, 32_KiB); }

std::vector<Entry> parse_toml(const std::string& text, const std::string& file_name) {
  try {
    return entries_of(toml::parse(text), file_name);
  } catch (const toml::parse_error& error) {
    std::istringstream lines{text};
    std::string line;
    for (std::size_t i = 0; i < error.source().begin.line; ++i) std::getline(lines, line);
    throw ConfigurationError{printable(
        fmt::format("{}:{}: in `{:.80}`: {}. A plan or a workload is TOML in UTF-8, with quotes "
                    "around names, sizes and times",
                    file_name, error.source().begin.line, line, error.description()))};
  }
}

}  // namespace tessera::experiments
