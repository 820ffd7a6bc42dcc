#pragma once

#include <string>
#include <vector>

#include <nlohmann/json.hpp>

namespace tessera::test {

struct Outcome {
  int status = -1;
  std::string out;
  std::string err;

  nlohmann::json json() const { return nlohmann::json::parse(out); }
};

Outcome shell(const std::string& commands);

/// Runs this build's command through the shell, after `prefix`.
Outcome tessera(const std::string& arguments, const std::string& prefix = "");

std::vector<nlohmann::json> read_events(const std::string& path);

}  // namespace tessera::test
