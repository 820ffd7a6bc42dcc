#include <set>
#include <sstream>

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <tessera/experiments/run/contention.hpp>
#include <tessera/runtime/options/cgroups.hpp>

namespace tessera::experiments {
namespace {

double cpu_seconds_of(int who) {
  rusage usage{};
  getrusage(who, &usage);
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

/// Version 2 of cgroups counts in microseconds, and version 1 in nanoseconds.
double throttled_seconds(const Path& root) {
  double sum = 0;
  for (const Cgroup& group : own_cgroups("cpu", root)) {
    std::ifstream file{group.folder / "cpu.stat"};
    std::string key;
    for (double value = 0; file >> key >> value;)
      sum += key == "throttled_usec" ? value / 1e6 : key == "throttled_time" ? value / 1e9 : 0;
  }
  return sum;
}

}  // namespace

CpuTimes CpuTimes::read(std::span<const unsigned> cpus, const Path& root) {
  CpuTimes times{.own = cpu_seconds_of(RUSAGE_SELF) + cpu_seconds_of(RUSAGE_CHILDREN),
                 .throttled = throttled_seconds(root)};
  std::set<std::string> names;
  for (const unsigned cpu : cpus) names.insert(fmt::format("cpu{}", cpu));
  const double tick = 1 / static_cast<double>(sysconf(_SC_CLK_TCK));
  std::ifstream file{root / "proc/stat"};
  for (std::string line; std::getline(file, line) && line.starts_with("cpu");) {
    std::string name;
    double user = 0, nice = 0, system = 0, idle = 0, iowait = 0, irq = 0, softirq = 0, steal = 0;
    std::istringstream{line} >> name >> user >> nice >> system >> idle >> iowait >> irq >>
        softirq >> steal;
    if (!names.contains(name)) continue;
    times.busy += (user + nice + system + irq + softirq) * tick;
    times.idle += (idle + iowait) * tick;
    times.stolen += steal * tick;
  }
  return times;
}

CpuTimes CpuTimes::since(const CpuTimes& before) const {
  return {own - before.own, busy - before.busy, idle - before.idle, stolen - before.stolen,
          throttled - before.throttled};
}

Json contention_json(const CpuTimes& times) {
  return {{"is_starved", times.is_starved()}, {"lost_s", times.lost()},
          {"others_s", times.others()},       {"idle_s", times.idle},
          {"stolen_s", times.stolen},         {"throttled_s", times.throttled}};
}

}  // namespace tessera::experiments
