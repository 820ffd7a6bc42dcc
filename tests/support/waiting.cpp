#include <condition_variable>
#include <csignal>

#include <fmt/format.h>

#include <tessera/tests/support/fixtures.hpp>

namespace tessera::test {
namespace {

std::string name_of_test(const testing::TestInfo* test) {
  return test == nullptr ? "no test" : fmt::format("{}.{}", test->test_suite_name(), test->name());
}

/// A command that hangs would otherwise outlive the test that started it.
void kill_descendants(const std::string& process) {
  std::error_code has_ended;
  for (const auto& task :
       std::filesystem::directory_iterator{"/proc/" + process + "/task", has_ended}) {
    std::ifstream children{task.path() / "children"};
    for (pid_t child = 0; children >> child;) {
      kill_descendants(std::to_string(child));
      kill(child, SIGKILL);
    }
  }
}

[[noreturn]] void give_up(std::string_view awaited, std::chrono::seconds patience) {
  std::fflush(stdout);
  fmt::print(stderr, "[  FAILED  ] {} waited {} s for {}\n",
             name_of_test(testing::UnitTest::GetInstance()->current_test_info()), patience.count(),
             awaited);
  kill_descendants("self");
  std::abort();
}

class Watchdog : public testing::EmptyTestEventListener {
 public:
  void OnTestStart(const testing::TestInfo& test) override {
    // Both are well under the 900 s that ./dev has ctest give to a process.
    const bool is_long = name_of_test(&test).starts_with("Exhaustive");
    deadline_.emplace("its own end", std::chrono::seconds{is_long ? 600 : 300});
  }
  void OnTestEnd(const testing::TestInfo& /*test*/) override { deadline_.reset(); }

 private:
  std::optional<Deadline> deadline_;
};

}  // namespace

Deadline::Deadline(std::string awaited, std::chrono::seconds patience)
    : timer_{[awaited = std::move(awaited), patience](const std::stop_token& stop) {
        std::mutex mutex;
        std::unique_lock lock{mutex};
        std::condition_variable_any{}.wait_for(lock, stop, patience, [] { return false; });
        if (!stop.stop_requested()) give_up(awaited, patience);
      }} {}

void nap() { std::this_thread::sleep_for(std::chrono::microseconds{200}); }

void wait_until(std::string_view awaited, const std::function<bool()>& condition,
                const std::function<void()>& meanwhile, std::chrono::seconds patience) {
  for (const auto end = Clock::now() + patience; !condition(); meanwhile()) {
    if (Clock::now() > end) give_up(awaited, patience);
  }
}

void sleep_until(Mutator& m, std::string_view awaited, const std::function<bool()>& condition) {
  m.blocking([&] { wait_until(awaited, condition); });
}

void join(Mutator& m, std::string awaited, std::jthread& thread) {
  const Deadline deadline{std::move(awaited)};
  m.blocking([&] { thread.join(); });
}

void await_finalizers(Mutator& m) {
  const Deadline deadline{"the finalizers to run"};
  EXPECT_TRUE(wait_for_finalizers(m));
}

void wait_until_asked() {
  wait_until("another thread to ask this one to stop",
             [] { return running_mutator()->is_asked(); });
}

void watch_each_test() { testing::UnitTest::GetInstance()->listeners().Append(new Watchdog); }

}  // namespace tessera::test
