#pragma once

#include <fmt/format.h>

#include <tessera/runtime/events/log/json.hpp>
#include <tessera/runtime/events/records.hpp>

namespace tessera::internals {

/// A JSON object that goes straight into text. Building a Json value for each event took over 1% of
/// a run with many short pauses.
class JsonText {
 public:
  JsonText& add(std::string_view key, Duration time) { return add(key, time.count()); }
  JsonText& add(std::string_view key, std::string_view text) {
    const bool is_plain = std::ranges::all_of(
        text, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; });
    return add_json(key, is_plain ? '"' + std::string{text} + '"' : to_text(text));
  }
  JsonText& add(std::string_view key, const JsonText& object) {
    return add_json(key, object.text());
  }
  JsonText& add(std::string_view key, bool flag) { return add_json(key, flag ? "true" : "false"); }

  template <std::integral Number>
  JsonText& add(std::string_view key, Number number) {
    return add_json(key, fmt::format_int{number}.c_str());
  }

  /// `text_of` gives each item's JSON.
  template <class Items, class TextOf>
  JsonText& add_list(std::string_view key, const Items& items, TextOf text_of) {
    add_json(key, "[");
    for (const auto& item : items)
      text_.append(text_.back() == '[' ? "" : ",").append(text_of(item));
    text_ += ']';
    return *this;
  }

  JsonText& add_json(std::string_view key, std::string_view json) {
    text_.append(text_.empty() ? "\"" : ",\"").append(key).append("\":").append(json);
    return *this;
  }

  std::string text() const { return '{' + text_ + '}'; }

 private:
  std::string text_;
};

}  // namespace tessera::internals
