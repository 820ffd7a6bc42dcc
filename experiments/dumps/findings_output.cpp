#include <fmt/format.h>

#include <tessera/experiments/dumps/findings_output.hpp>

namespace tessera::experiments::dumps {
namespace {

constexpr std::size_t kHoldersShown = 8;
constexpr std::size_t kPlacesShown = 5;
constexpr std::size_t kTypesShown = 10;

template <class T>
std::span<const T> first(const std::vector<T>& all, std::size_t most) {
  return {all.data(), std::min(all.size(), most)};
}

std::string size_text(std::int64_t bytes) {
  return format_size(static_cast<std::size_t>(std::abs(bytes)));
}
std::string change_text(std::int64_t bytes) { return (bytes < 0 ? "-" : "+") + size_text(bytes); }

std::string amount_text(Amount amount) {
  return fmt::format("{} in {}", size_text(amount.bytes),
                     counted(static_cast<std::size_t>(amount.objects), "object"));
}

std::string growth_text(Amount growth) {
  return fmt::format("{} and {:+} objects", change_text(growth.bytes), growth.objects);
}

std::string path_text(const Steps& path) {
  std::string text;
  for (const Step& step : path) {
    text += fmt::format("     {}{}: {}{}\n", text.empty() ? "" : "  ", step.slot, step.type,
                        step.repeats      ? " (again and again)"
                        : step.times == 1 ? ""
                                          : fmt::format(" ({} times)", step.times));
  }
  return text;
}

std::vector<std::pair<std::string, Amount>> largest_first(const AmountsByType& by_type) {
  std::vector<std::pair<std::string, Amount>> all{by_type.begin(), by_type.end()};
  std::ranges::sort(all, {}, [](const auto& entry) {
    return std::pair{-entry.second.bytes, std::string_view{entry.first}};
  });
  return all;
}

std::string holder_text(const Holder& holder, Amount whole) {
  std::string text =
      fmt::format("{} ({:.0f}%), ", amount_text(holder.own),
                  100.0 * static_cast<double>(holder.own.bytes) / static_cast<double>(whole.bytes));
  if (holder.path.empty()) {
    text += "that several roots share, or in small parts\n";
  } else {
    const std::int64_t apart = holder.retained.bytes - holder.own.bytes;
    text += fmt::format(
        "held by{}\n{}",
        apart == 0 ? "" : fmt::format(" this, besides {} that is listed apart", size_text(apart)),
        path_text(holder.path));
  }
  std::vector<std::string> parts;
  const auto types = largest_first(holder.own_by_type);
  for (const auto& [type, amount] : first(types, 3))
    parts.push_back(fmt::format("{} in {} {}", size_text(amount.bytes), amount.objects, type));
  return fmt::format("{}   of which {}\n", text, fmt::join(parts, "; "));
}

std::string holders_text(const Findings& findings) {
  std::string text = "\nWhat retains the most:\n";
  for (int number = 0; const Holder& holder : first(findings.holders, kHoldersShown)) {
    if (100 * holder.own.bytes >= findings.whole.amount.bytes)
      text += fmt::format("\n{}. {}", ++number, holder_text(holder, findings.whole.amount));
  }
  return text;
}

std::string places_text(const Findings& findings) {
  if (findings.places.empty()) return findings.older_file ? "\nNothing grew.\n" : "";
  std::string text = findings.older_file ? "\nWhat grew, by its path:\n"
                                         : "\nWhere the bytes lie, by their path:\n";
  for (int number = 0; const auto& [path, share] : first(findings.places, kPlacesShown)) {
    if (100 * share.growth.bytes < findings.places.front().second.growth.bytes) break;
    text += fmt::format("\n{}. {}{}\n{}", ++number,
                        findings.older_file ? growth_text(share.growth) + ", to " : "",
                        amount_text(share.amount), path_text(path));
  }
  return text;
}

Table types_table(const Findings& findings) {
  Table table{{{"bytes", "objects", "type"}}};
  if (findings.older_file)
    table.rows[0].insert(table.rows[0].begin(), {"more bytes", "more objects"});
  for (const auto& [name, share] : first(findings.types, kTypesShown)) {
    if (share.growth.bytes <= 0) break;
    Row& row =
        table.rows.emplace_back(Row{size_text(share.amount.bytes), share.amount.objects, name});
    if (findings.older_file)
      row.insert(row.begin(),
                 {change_text(share.growth.bytes), fmt::format("{:+}", share.growth.objects)});
  }
  return table;
}

Json path_json(const Steps& path) {
  Json json = Json::array();
  for (const Step& step : path)
    json.push_back({{"slot", step.slot},
                    {"type", step.type},
                    {"times", step.times},
                    {"repeats", step.repeats}});
  return json;
}

Json with_amount(Json json, Amount amount, const std::string& prefix = "") {
  json[prefix + "objects"] = amount.objects;
  json[prefix + "bytes"] = amount.bytes;
  return json;
}

}  // namespace

std::string findings_text(const Findings& findings) {
  std::string text =
      fmt::format("{}: {}", printable(findings.file), amount_text(findings.whole.amount));
  if (findings.older_file)
    text += fmt::format("; {} since {}", growth_text(findings.whole.growth),
                        printable(*findings.older_file));
  if (findings.whole.amount.objects == 0) return text + '\n';
  text += '\n' + (findings.older_file ? places_text(findings) + holders_text(findings)
                                      : holders_text(findings) + places_text(findings));
  const Table types = types_table(findings);
  if (types.rows.size() == 1) return text;
  return fmt::format("{}\nThe {} of {}:\n\n{}", text,
                     findings.older_file ? "most grown" : "largest",
                     counted(findings.types.size(), "type"), types.aligned());
}

Json findings_json(const Findings& findings) {
  const auto with_share = [&](Json json, Share share) {
    json = with_amount(std::move(json), share.amount);
    return findings.older_file ? with_amount(std::move(json), share.growth, "more_") : json;
  };
  Json json = with_share({{"format", "tessera-heap"}, {"format_version", 1}}, findings.whole);
  for (const char* list : {"holders", "places", "types"}) json[list] = Json::array();
  for (const Holder& holder : findings.holders) {
    Json types = Json::array();
    for (const auto& [name, amount] : largest_first(holder.own_by_type))
      types.push_back(with_amount({{"type", name}}, amount));
    Json one = with_amount(with_amount({{"path", path_json(holder.path)}}, holder.own),
                           holder.retained, "retained_");
    one["types"] = std::move(types);
    json["holders"].push_back(std::move(one));
  }
  for (const auto& [path, share] : findings.places)
    json["places"].push_back(with_share({{"path", path_json(path)}}, share));
  for (const auto& [name, share] : findings.types)
    json["types"].push_back(with_share({{"type", name}}, share));
  return json;
}

}  // namespace tessera::experiments::dumps
