#include <fmt/format.h>
#include <sys/wait.h>

#include <tessera/tests/support/command.hpp>
#include <tessera/tests/support/fixtures.hpp>

namespace tessera::test {

Outcome tessera(const std::string& arguments, const std::string& prefix) {
  return shell(fmt::format("{} '{}' {}", prefix, TESSERA_COMMAND, arguments));
}

Outcome shell(const std::string& commands) {
  const ScratchFolder folder;
  const std::string line =
      fmt::format("exec >'{}' 2>'{}'; {}", folder.file("out"), folder.file("err"), commands);
  const int status = std::system(line.c_str());  // NOLINT(concurrency-mt-unsafe)
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_file(folder.file("out")),
          read_file(folder.file("err"))};
}

std::vector<nlohmann::json> read_events(const std::string& path) {
  std::vector<nlohmann::json> events;
  std::ifstream file{path};
  for (std::string line; std::getline(file, line);) events.push_back(nlohmann::json::parse(line));
  return events;
}

}  // namespace tessera::test
