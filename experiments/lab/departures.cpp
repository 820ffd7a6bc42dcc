#include <algorithm>
#include <array>
#include <csignal>

#include <fcntl.h>
#include <unistd.h>

#include <tessera/experiments/lab/departures.hpp>

namespace tessera::experiments {

bool Departure::is_crash() const {
  if (!fate) return false;
  // By custom, a program that catches a signal and gives up exits with 128 more than its number.
  constexpr std::array kRequests{SIGHUP, SIGINT, SIGPIPE, SIGTERM};
  const int number = fate->was_signalled ? fate->status : fate->status - 128;
  return fate->status != 0 && std::ranges::count(kRequests, number) == 0;
}

std::vector<Departure> departures_in(const Path& folder) {
  std::vector<Departure> departures;
  std::error_code missing;
  for (const Path& path : std::filesystem::directory_iterator{folder, missing}) {
    if (path.stem() != "fate" || !path.has_extension()) continue;
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    // The lock comes first, or a process could tell its fate and end between the two.
    const bool is_gone = lockf(file, F_TEST, 0) == 0;
    Fate fate;
    const bool has_told = read(file, &fate, sizeof fate) == sizeof fate;
    close(file);
    if (is_gone || has_told) {
      departures.push_back(
          {path.extension().string().substr(1), has_told ? std::optional{fate} : std::nullopt});
    }
  }
  return departures;
}

}  // namespace tessera::experiments
