#pragma once

#include <span>

#include <tessera/runtime/events/log/json.hpp>

namespace tessera::experiments {

/// A cell is text, a number or null.
using Row = std::vector<Json>;

/// Text that a page shows in a style of page.css, or as a link to one of its own anchors.
Json styled_cell(std::string text, std::string_view style, std::string anchor = {});

/// Text that a spreadsheet would take for a formula gets an apostrophe in front.
std::string csv_line(std::span<const Json> cells);

/// The first row is the heading.
struct Table {
  std::vector<Row> rows;

  std::string csv() const;

  /// For a terminal.
  std::string aligned() const;

  /// A `tabular` that needs no package. The first `labels` columns are set to the left.
  std::string latex(std::size_t labels) const;
};

/// Text as it is, a number in full, and nothing for null.
std::string cell_text(const Json& cell);

/// Three significant digits or the whole part, with no exponent.
std::string rounded(double value);

/// With a space for each control character, and a replacement for what is not UTF-8.
std::string printable(const std::string& text);

/// Each line of the text, as a comment in LaTeX.
std::string latex_comment(const std::string& text);

std::string counted(std::size_t count, std::string_view noun);

}  // namespace tessera::experiments
