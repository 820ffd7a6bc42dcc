#pragma once

// Ways to force an interleaving that chance might never bring about.

#include <functional>
#include <string_view>

namespace tessera::test {

/// Runs `work`. Meanwhile each thread that comes to the race_point() of this name runs `action`.
void act_at_race_point(std::string_view name, const std::function<void()>& action,
                       const std::function<void()>& work);

/// Runs `work`, in which the first GC worker that copies an object waits for a second one to do so.
void with_two_copying_workers(const std::function<void()>& work);

}  // namespace tessera::test
