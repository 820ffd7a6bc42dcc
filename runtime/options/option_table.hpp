#pragma once

#include <deque>
#include <functional>
#include <string_view>
#include <variant>
#include <vector>

#include <tessera/regions/internal_names.hpp>
#include <tessera/runtime/options/heap_options.hpp>

namespace tessera::internals {

/// One row of the table that feeds the command line, TESSERA_OPTIONS, results, logs and the docs.
struct OptionRow {
  template <class T>
  using Member = std::function<T&(HeapOptions&)>;

  std::string flag;  // without its dashes
  std::variant<Member<std::size_t>, Member<unsigned>, Member<std::optional<unsigned>>, Member<bool>,
               Member<std::chrono::nanoseconds>, Member<std::string>>
      member;
  std::string_view value_name;  // empty for a switch
  std::string_view help;

  /// HotSpot's spelling, up to where its value begins. For "-XX:+Name", "-XX:-Name" works too.
  std::string_view alias{};
  bool may_be_zero = false;

  /// In JSON: the flag with underscores, and with its unit if it has one.
  std::string key() const;

  /// Throws a ConfigurationError that names the flag.
  void set(HeapOptions& options, std::string_view text) const;
};

const std::deque<OptionRow>& option_table();

/// The flags of the pause goal and of the options that shape one collector or another, less these.
std::vector<std::string> shaping_options_but(std::initializer_list<std::string_view> used);

/// Ends the process if the flag is taken. No other thread may be using the table.
void add_option(OptionRow row);

/// An option of your own, to be defined at namespace scope. T is std::size_t (a size), unsigned,
/// bool, std::chrono::nanoseconds or std::string. A value named PERCENT runs from 0 to 100.
template <class T>
class Option {
 public:
  Option(std::string flag, T fallback, std::string_view value_name, std::string_view help)
      : flag_{std::move(flag)}, fallback_{std::move(fallback)} {
    const auto member = [self = *this](HeapOptions& options) -> T& { return self.in(options); };
    add_option({flag_, OptionRow::Member<T>{member}, value_name, help, {}, true});
  }

  T& in(HeapOptions& options) const {
    return std::get<T>(options.added.try_emplace(flag_, fallback_).first->second);
  }

  const T& in(const HeapOptions& options) const {
    const auto found = options.added.find(flag_);
    return found != options.added.end() ? std::get<T>(found->second) : fallback_;
  }

 private:
  std::string flag_;
  T fallback_;
};

/// Turns one of HotSpot's spellings, such as "-Xmx1g", into ours. Anything else is returned as it
/// is, except that an unknown option in HotSpot's style throws ConfigurationError.
std::string translate_alias(std::string_view argument);

}  // namespace tessera::internals
