#pragma once

#include <tessera/experiments/dumps/findings.hpp>
#include <tessera/experiments/io/table.hpp>

namespace tessera::experiments::dumps {

/// The first few of each list.
std::string findings_text(const Findings& findings);
Json findings_json(const Findings& findings);

}  // namespace tessera::experiments::dumps
