#pragma once

#include <boost/algorithm/string/replace.hpp>

#include <tessera/experiments/io/table.hpp>

namespace tessera::experiments {

/// Text as it goes into an element of HTML or SVG, or into an attribute between double quotes.
inline std::string escaped(const std::string& text) {
  std::string safe = printable(text);
  for (const auto& [raw, entity] :
       {std::pair{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}})
    boost::replace_all(safe, raw, entity);
  return safe;
}

}  // namespace tessera::experiments
