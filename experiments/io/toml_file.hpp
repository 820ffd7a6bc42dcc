#pragma once

#include <vector>

#include <tessera/experiments/io/files.hpp>
#include <tessera/regions/errors.hpp>
#include <tessera/regions/internal_names.hpp>

namespace tessera::experiments {

/// A key with its values as they would be typed after a flag, so that one parser serves both.
struct Entry {
  std::string key;    // with dashes, as a flag has
  std::string place;  // for messages: the file, the line and the key as written, or the flag
  std::vector<std::string> values{};
  std::vector<std::vector<Entry>> tables{};  // those of [[key]]
  std::vector<Entry> sections{};  // each [key.NAME] in the order of the file, with one table

  [[noreturn]] void refuse(std::string_view reason) const;

  /// Refuses a list or a table.
  const std::string& single() const;

  /// Gives an error from `action` this entry's place.
  template <class Action>
  auto with_place(Action action) const {
    try {
      return action();
    } catch (const ConfigurationError& error) {
      refuse(error.what());
    }
  }
};

/// Throws ConfigurationError.
std::string read_toml(const Path& path);
std::vector<Entry> parse_toml(const std::string& text, const std::string& file_name);

inline bool is_toml_name(const Path& path) {
  return path.extension() == ".toml" || path.extension() == ".TOML";
}

}  // namespace tessera::experiments
