#include <boost/algorithm/string.hpp>
#include <fmt/format.h>

#include <tessera/experiments/io/table.hpp>

namespace tessera::experiments {
namespace {

std::string csv_field(const Json& cell) {
  std::string text = cell_text(cell);
  if (!cell.is_string()) return text;
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  if (text.find_first_of("\",;\r\n\t") == std::string::npos) return text;
  return '"' + boost::replace_all_copy(text, "\"", "\"\"") + '"';
}

std::size_t width_of(std::string_view utf8) {
  return static_cast<std::size_t>(
      std::ranges::count_if(utf8, [](char byte) { return (byte & 0xc0) != 0x80; }));
}

}  // namespace

std::string cell_text(const Json& cell) {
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

std::string rounded(double value) {
  if (!std::isfinite(value)) return "";
  if (value == 0) return "0";
  const int digits = 2 - static_cast<int>(std::floor(std::log10(std::abs(value))));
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
