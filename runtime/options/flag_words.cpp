// A shell's rules would not do: they take the backslashes and apostrophes out of a plain path.

#include <algorithm>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include <tessera/regions/errors.hpp>
#include <tessera/runtime/options/flag_words.hpp>

namespace tessera::internals {
namespace {

constexpr std::string_view kBlanks = " \t\n\v\f\r";
constexpr std::string_view kQuotes = "\"'`";

/// Removes the quotation that `text` starts with, and returns what is inside it.
std::string take_quotation(std::string_view& text) {
  const char quote = text.front();
  std::string inside;
  for (std::size_t i = 1; i < text.size(); ++i) {
    if (text[i] == quote) {
      text.remove_prefix(i + 1);
      return inside;
    }
    if (text[i] == '\\' && text.substr(i + 1).starts_with(quote)) ++i;
    inside += text[i];
  }
  throw ConfigurationError{fmt::format("the quote that starts {:?} is never closed", text)};
}

std::string take_word(std::string_view& text) {
  std::string word;
  for (bool may_quote = true; !text.empty() && kBlanks.find(text.front()) == std::string::npos;) {
    if (may_quote && kQuotes.find(text.front()) != std::string::npos) {
      word += take_quotation(text);
      may_quote = false;
      continue;
    }
    word += text.front();
    text.remove_prefix(1);
    may_quote = word.starts_with('-') && word.find('=') == word.size() - 1;
  }
  return word;
}

}  // namespace

std::vector<std::string> split_flags(std::string_view text) {
  std::vector<std::string> words;
  while (!text.empty()) {
    text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
    if (std::string word = take_word(text); !word.empty()) words.push_back(std::move(word));
  }
  return words;
}

std::string flag_word(std::string_view word) {
  if (word.find_first_of(kBlanks) == std::string::npos &&
      word.find_first_of(kQuotes) == std::string::npos)
    return std::string{word};
  // Backslashes at the end go after the closing quote, which they would otherwise escape.
  const std::size_t end = word.find_last_not_of('\\') + 1;
  return fmt::format("\"{}\"{}",
                     boost::replace_all_copy(std::string{word.substr(0, end)}, "\"", "\\\""),
                     word.substr(end));
}

}  // namespace tessera::internals
