#pragma once

#include <deque>
#include <span>
#include <string_view>
#include <vector>

#include <tessera/regions/internal_names.hpp>

namespace tessera::internals {

[[noreturn]] void refuse_name(std::string_view noun, std::string_view name,
                              std::span<const std::string_view> known);
[[noreturn]] void refuse_duplicate(std::string_view noun, std::string_view name);

/// The collectors, the barriers, or the policies of one kind, that options can name. A Kind has a
/// `name`, a `kNoun` for messages, and a static `built_in()`.
template <class Kind>
class Catalogue {
 public:
  static const std::deque<Kind>& all() { return kinds(); }

  /// Throws a ConfigurationError that lists the names.
  static const Kind& find(std::string_view name) {
    std::vector<std::string_view> known;
    for (const Kind& kind : kinds()) {
      if (kind.name == name) return kind;
      known.push_back(kind.name);
    }
    refuse_name(Kind::kNoun, name, known);
  }

  /// Ends the process if the name is taken. No other thread may be using the catalogue.
  static void add(Kind added) {
    for (const Kind& kind : kinds()) {
      if (kind.name == added.name) refuse_duplicate(Kind::kNoun, added.name);
    }
    kinds().push_back(std::move(added));
  }

 private:
  static std::deque<Kind>& kinds() {
    static std::deque<Kind> kinds = Kind::built_in();
    return kinds;
  }
};

/// Defined at namespace scope, this adds your own collector, barrier or policy to its catalogue.
template <class Kind>
struct Extension {
  explicit Extension(Kind kind) { Catalogue<Kind>::add(std::move(kind)); }
};

}  // namespace tessera::internals
