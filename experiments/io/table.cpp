#include <map>

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>

#include <tessera/experiments/io/table.hpp>

namespace tessera::experiments {
namespace {

std::string csv_field(const Json& cell) {
  std::string text = cell_text(cell);
  if (cell.is_number()) return text;
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  if (text.find_first_of("\",;\r\n\t") == std::string::npos) return text;
  return '"' + boost::replace_all_copy(text, "\"", "\"\"") + '"';
}

std::size_t width_of(std::string_view utf8) {
  return static_cast<std::size_t>(
      std::ranges::count_if(utf8, [](char byte) { return (byte & 0xc0) != 0x80; }));
}

std::string latex_text(const Json& cell) {
  static const std::map<char, const char*> specials{{'\\', R"(\textbackslash{})"},
                                                    {'~', R"(\textasciitilde{})"},
                                                    {'^', R"(\textasciicircum{})"},
                                                    {'<', "$<$"},
                                                    {'>', "$>$"},
                                                    {'|', "$|$"},
                                                    {'[', "{[}"},
                                                    {'*', "{*}"}};
  std::string text;
  for (const char letter : printable(cell_text(cell))) {
    if (std::string_view{"#$%&_{}"}.find(letter) != std::string_view::npos) text += '\\';
    text += specials.contains(letter) ? specials.at(letter) : std::string{letter};
  }
  for (const auto& [sign, command] : {std::pair{"±", R"($\pm$)"},
                                      {"≈", R"($\approx$)"},
                                      {"★", R"($\star$)"},
                                      {"☆", R"($\circ$)"},
                                      {"†", R"($\dagger$)"},
                                      {"µ", R"($\mu$)"},
                                      {"–", "--"}})
    boost::replace_all(text, sign, command);
  return text;
}

}  // namespace

Json styled_cell(std::string text, std::string_view style, std::string anchor) {
  return {{"text", std::move(text)}, {"style", style}, {"anchor", std::move(anchor)}};
}

std::string cell_text(const Json& cell) {
  if (cell.contains("text")) return cell_text(cell.at("text"));
  if (cell.is_string()) return cell.get<std::string>();
  if (cell.is_number_float()) {
    const double number = cell.get<double>();
    return std::isfinite(number) ? fmt::format("{:.12g}", number) : "";
  }
  if (cell.is_number_integer()) return std::to_string(cell.get<std::int64_t>());
  return cell.is_null() ? "" : to_text(cell);
}

std::string csv_line(std::span<const Json> cells) {
  std::string line;
  for (const Json& cell : cells) line += (&cell == cells.data() ? "" : ",") + csv_field(cell);
  return line + '\n';
}

std::string Table::csv() const {
  std::string text;
  for (const Row& row : rows) text += csv_line(row);
  return text;
}

std::string Table::aligned() const {
  std::vector<std::size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], width_of(printable(cell_text(row[i]))));
  }
  std::string text;
  for (const Row& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string cell = printable(cell_text(row[i]));
      line += cell + std::string(widths[i] - width_of(cell) + 2, ' ');
    }
    text += boost::trim_right_copy(line) + '\n';
  }
  return text;
}

std::string Table::latex(std::size_t labels) const {
  std::string text = fmt::format("\\begin{{tabular}}{{{}{}}}\n\\hline\n", std::string(labels, 'l'),
                                 std::string(rows.front().size() - labels, 'r'));
  for (const Row& row : rows) {
    for (const Json& cell : row) text += (&cell == row.data() ? "" : " & ") + latex_text(cell);
    text += &row == rows.data() ? " \\\\\n\\hline\n" : " \\\\\n";
  }
  return text + "\\hline\n\\end{tabular}\n";
}

std::string latex_comment(const std::string& text) {
  std::vector<std::string> lines;
  std::string comment;
  for (const std::string& line : boost::split(lines, text, boost::is_any_of("\n")))
    comment += "% " + printable(line) + '\n';
  return comment;
}

std::string rounded(double value) {
  if (!std::isfinite(value)) return "";
  if (value == 0) return "0";
  // What rounds up to a power of ten needs one decimal fewer.
  const int digits = 2 - static_cast<int>(std::floor(std::log10(std::abs(value) * 1.0005)));
  return fmt::format("{:.{}f}", value, std::clamp(digits, 0, 6));
}

std::string printable(const std::string& text) {
  std::string valid = Json::parse(to_text(text)).get<std::string>();
  std::ranges::replace_if(
      valid, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; }, ' ');
  return valid;
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace tessera::experiments
