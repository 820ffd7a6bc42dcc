#pragma once

#include <span>

#include <tessera/runtime/events/log/json.hpp>

namespace tessera::experiments {

/// A cell is text, a number or null.
using Row = std::vector<Json>;

/// Text that a spreadsheet would take for a formula gets an apostrophe in front.
std::string csv_line(std::span<const Json> cells);

/// The first row is the heading.
struct Table {
  std::vector<Row> rows;

  std::string csv() const;

  /// For a terminal.
  std::string aligned() const;
};

/// Text as it is, a number in full, and nothing for null.
std::string cell_text(const Json& cell);

/// Three significant digits or the whole part, with no exponent.
std::string rounded(double value);

/// With a space for each control character, and a replacement for what is not UTF-8.
std::string printable(const std::string& text);

std::string counted(std::size_t count, std::string_view noun);

}  // namespace tessera::experiments
