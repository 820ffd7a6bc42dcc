#include <tessera/regions/race_points.hpp>
#include <tessera/tests/support/race_points.hpp>
#include <tessera/tests/support/waiting.hpp>

namespace tessera::test {

void act_at_race_point(std::string_view name, const std::function<void()>& action,
                       const std::function<void()>& work) {
  // The hook is a plain function, which a thread may still be in after it has been taken away.
  static std::mutex mutex;
  static std::string_view wanted;
  static std::function<void()> chosen;
  const auto choose = [](std::string_view point, std::function<void()> act) {
    const std::scoped_lock lock{mutex};
    wanted = point;
    chosen = std::move(act);
  };
  choose(name, action);
  on_race_point = [] {
    std::unique_lock lock{mutex};
    const std::function<void()> act = wanted == race_point_name ? chosen : nullptr;
    lock.unlock();
    if (act) act();
  };
  work();
  on_race_point = nullptr;
  choose({}, nullptr);
}

void with_two_copying_workers(const std::function<void()>& work) {
  std::atomic<unsigned> arrivals = 0;
  const auto meet = [&] {
    ++arrivals;
    wait_until("a second GC worker to copy an object", [&] { return arrivals > 1; });
  };
  act_at_race_point("find room for a copy", meet, work);
}

}  // namespace tessera::test
