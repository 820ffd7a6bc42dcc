#pragma once

#include <optional>

#include <tessera/experiments/dumps/holders.hpp>
#include <tessera/experiments/io/files.hpp>

namespace tessera::experiments::dumps {

/// What a dump has of something, and how much more that is than the older dump had.
struct Share {
  Amount amount;
  Amount growth;
};

/// What `tessera heap` says. Types and places come by their growth if there is an older dump, and
/// otherwise by their bytes.
struct Findings {
  static constexpr std::size_t kMostPlaces = 100;

  Findings(const Path& dump, const std::optional<Path>& older_dump);

  Path file;
  std::optional<Path> older_file;
  Share whole;
  std::vector<Holder> holders;
  std::vector<std::pair<std::string, Share>> types;
  std::vector<std::pair<Steps, Share>> places;
};

}  // namespace tessera::experiments::dumps
