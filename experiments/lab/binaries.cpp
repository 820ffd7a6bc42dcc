#include <fmt/format.h>

#include <tessera/experiments/lab/binaries.hpp>
#include <tessera/experiments/lab/hotspot.hpp>
#include <tessera/experiments/traces/format/trace_file.hpp>

namespace tessera::experiments {
namespace {

// The standard library's hash is several times as fast as Boost's CRC, and is always optimised.
std::string digest_of(std::string_view bytes) {
  return fmt::format("{:016x}", std::hash<std::string_view>{}(bytes));
}

// A trace is large, and its table of contents has the size of each frame and a checksum of the end.
// One that cannot be read fails its run, which says why.
std::string digest_of_trace(const Path& path) try {
  return digest_of(traces::to_text(traces::TraceFile{path}.contents()));
} catch (const ConfigurationError&) {
  return "unreadable";
}

}  // namespace

std::string digest_of_file(const Path& path) {
  std::ifstream file{path, std::ios::binary};
  std::string digest;
  for (std::string block(64_KiB, '\0'); file;) {
    file.read(block.data(), std::ssize(block));
    digest += digest_of({block.data(), static_cast<std::size_t>(file.gcount())});
  }
  return digest_of(digest);
}

Binaries binaries_for(const Subject& subject, const Settings& settings) {
  if (!subject.program.empty()) {
    // A command on PATH is most often a shell, which differs between machines to no effect.
    if (subject.program.front().find('/') == std::string::npos) return {};
    const Path command = Path{subject.directory} / subject.program.front();
    std::error_code missing;
    if (!is_regular_file(command, missing)) return {};
    return {{"command", digest_of_file(command)}};
  }
  static const std::string own = digest_of_file("/proc/self/exe");
  Binaries binaries{{"tessera", subject.tessera.empty() ? own : digest_of_file(subject.tessera)}};
  if (const auto trace = subject.traces.find(settings.at("workload"));
      trace != subject.traces.end())
    binaries["trace"] = digest_of_trace(trace->second);
  if (runs_twin(settings)) binaries["java"] = digest_of(java_version());
  return binaries;
}

void add_logged_binaries(Binaries& binaries, const Trial& trial) {
  if (trial.result.contains("build_ids"))
    binaries["program"] = digest_of(to_text(trial.result.at("build_ids")));
}

Binaries unrecorded_binaries() {
  return {{"tessera", "unrecorded"}, {"command", "unrecorded"}, {"program", "unrecorded"}};
}

bool agree(const Binaries& some, const Binaries& others) {
  return std::ranges::all_of(some, [&](const auto& one) {
    return !others.contains(one.first) || others.at(one.first) == one.second;
  });
}

}  // namespace tessera::experiments
