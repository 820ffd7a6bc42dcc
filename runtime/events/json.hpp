#pragma once

// Shared by the event log and the command's results. No public header includes it.

#include <nlohmann/json.hpp>

#include <tessera/runtime/options/heap_options.hpp>
#include <tessera/runtime/options/option_table.hpp>

namespace tessera {

using Json = nlohmann::ordered_json;

inline Json options_json(const HeapOptions& options) {
  Json json;
  for (const OptionRow& row : option_table()) {
    Json& value = json[std::string{row.key}];
    std::visit(
        [&]<class T>(T HeapOptions::* member) {
          if constexpr (std::is_same_v<T, std::chrono::nanoseconds>) {
            value = std::chrono::duration<double, std::milli>{options.*member}.count();
          } else {
            value = options.*member;
          }
        },
        row.member);
  }
  json["reference_bits"] = kReferenceBits;
  json["checked"] = kChecked;
  return json;
}

/// File and thread names need not be UTF-8, and must not make the writer throw.
inline std::string to_text(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace tessera
