#pragma once

// Shared by the event log and the command's results. No public header includes it.

#include <nlohmann/json.hpp>

#include <tessera/barriers/choice.hpp>
#include <tessera/runtime/events/figures.hpp>
#include <tessera/runtime/events/log/build_id.hpp>
#include <tessera/runtime/events/log/machine.hpp>
#include <tessera/runtime/events/profile.hpp>
#include <tessera/runtime/options/option_table.hpp>

namespace tessera::internals {

using Json = nlohmann::ordered_json;

inline Json options_json(HeapOptions options) {
  Json json;
  for (const OptionRow& row : option_table()) {
    Json& value = json[row.key()];
    std::visit(
        [&]<class T>(const OptionRow::Member<T>& value_in) {
          if constexpr (std::is_same_v<T, std::chrono::nanoseconds>) {
            value = std::chrono::duration<double, std::milli>{value_in(options)}.count();
          } else if constexpr (std::is_same_v<T, std::optional<unsigned>>) {
            if (value_in(options)) value = *value_in(options);
          } else {
            value = value_in(options);
          }
        },
        row.member);
  }
  json["reference_bits"] = kReferenceBits;
  json["barriers_built"] = kBarriersBuilt;
  json["checked"] = kChecked;
  return json;
}

inline Json machine_json(const Machine& machine) {
  return {{"cpu", machine.cpu},
          {"cores", machine.cores},
          {"sockets", machine.sockets},
          {"nodes", machine.nodes},
          {"threads_per_core", machine.threads_per_core},
          {"governor", machine.governor},
          {"load", machine.load},
          {"memory_bytes", machine.memory_bytes},
          {"system", machine.system},
          {"huge_pages", machine.huge_pages},
          {"compiler", machine.compiler}};
}

inline Json build_json() { return {{"commit", source_commit()}, {"type", build_type()}}; }

/// Whole numbers are written as such.
inline Json figures_json(const Figures& figures) {
  Json json = Json::object();
  for (const auto& [name, value] : figures) {
    const bool is_whole = std::abs(value) < 0x1p53 && value == std::floor(value);
    json[name] = is_whole ? Json(static_cast<std::int64_t>(value)) : Json(value);
  }
  return json;
}

inline void to_json(Json& json, const SizeClass& size) {
  json = {{"up_to_bytes", size.up_to}, {"objects", size.objects}, {"bytes", size.bytes}};
}

inline void to_json(Json& json, const AgeClass& age) {
  json = {{"up_to_bytes", age.up_to}, {"survival", age.survival}};
}

inline Json stores_json(const StoreCounts& stores) {
  Json json;
  for (std::size_t kind = 0; kind < stores.size(); ++kind)
    json[std::string{kStoreKindNames.at(kind)}] = stores.at(kind);
  return json;
}

/// File and thread names need not be UTF-8, and must not make the writer throw.
inline std::string to_text(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace tessera::internals
