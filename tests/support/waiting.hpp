#pragma once

// Every wait in a test has an end. One that reaches it names the test and what it waited for, and
// ends the process, because the threads that are stuck could not be joined.

#include <chrono>
#include <functional>
#include <string>
#include <thread>

#include <tessera/regions/internal_names.hpp>
#include <tessera/runtime/heap.hpp>

namespace tessera::test {

/// Far more than any wait takes on a slow and crowded machine, so that only a fault reaches it.
inline constexpr std::chrono::seconds kPatience{120};

/// Bounds a scope that blocks in a call which has no time limit of its own.
class Deadline {
 public:
  explicit Deadline(std::string awaited, std::chrono::seconds patience = kPatience);

 private:
  std::jthread timer_;
};

void nap();

/// Repeats `meanwhile` until the condition holds. The thread stays running or safe, as it was.
void wait_until(std::string_view awaited, const std::function<bool()>& condition,
                const std::function<void()>& meanwhile = nap,
                std::chrono::seconds patience = kPatience);

/// These three wait inside `blocking`, so pauses go ahead.
void sleep_until(Mutator& m, std::string_view awaited, const std::function<bool()>& condition);
void join(Mutator& m, std::string awaited, std::jthread& thread);
void await_finalizers(Mutator& m);

/// Keeps the calling mutator from polling until a stop or a handshake needs its answer.
void wait_until_asked();

/// Gives a deadline to each test. Call it once, after InitGoogleTest.
void watch_each_test();

}  // namespace tessera::test
