#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <tessera/tests/support/fixtures.hpp>

// ThreadSanitizer does not support a fork of a process with threads.
#if !defined(__SANITIZE_THREAD__)

namespace tessera::test {
namespace {

constexpr int kRefused = 42;

/// A heap that is marking, with a second thread that holds its locks as often as it can.
class Fork : public testing::Test {
 protected:
  Fork() {
    heap->controls().hold_at(CyclePoint::before_remark);
    m->collect(Collection::start_marking);
    const Deadline deadline{"the marking cycle to reach its remark pause"};
    m->blocking([&] { heap->controls().wait_until_held(); });
    other = std::jthread{[this](const std::stop_token& stop) {
      for (Mutator own{*heap}; !stop.stop_requested(); own.collect(Collection::young)) {
        const Synchronized lock{own, intern(own, "text")};
      }
    }};
  }

  ~Fork() override {
    other.request_stop();
    join(*m, "the second thread to leave", other);
  }

  /// The child's exit status, and what it wrote to standard error.
  std::pair<int, std::string> in_child(const std::function<void()>& work) {
    const ScratchFolder folder;
    const int errors = creat(folder.file("err").c_str(), 0600);
    const pid_t child = fork();
    if (child == 0) {
      dup2(errors, STDERR_FILENO);
      exit_on_failure(kRefused);
      work();
      _exit(0);
    }
    close(errors);
    int status = 0;
    const Deadline deadline{"the forked child to end"};
    m->blocking([&] { waitpid(child, &status, 0); });
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_file(folder.file("err"))};
  }

  std::optional<Heap> heap{HeapOptions{.size = 8_MiB}};
  std::optional<Recorder> recorder{heap->events()};
  std::optional<Mutator> m{*heap};
  Global<Node> list{*m, new_list(*m, 100)};
  WeakHandle<Node> handle{*m, list};
  std::jthread other;
};

TEST_F(Fork, AChildThatUsesTheHeapGetsAClearError) {
  const std::vector<std::function<void()>> uses{[&] { new_node(*m, 1); },
                                                [&] { m->poll(); },
                                                [&] { m->collect(); },
                                                [&] { m->blocking([] {}); },
                                                [&] { m->make_array<std::uint8_t>(1_MiB); },
                                                [&] { const Global root{*m, list}; },
                                                [&] { identity_hash(list); },
                                                [&] { enter_monitor(*m, list); },
                                                [&] { intern(*m, "text"); },
                                                [&] { wait_for_finalizers(*m); },
                                                [&] { heap->regions(); },
                                                [&] { const Heap another{{.size = 8_MiB}}; }};
  for (const auto& use : uses) {
    const auto [status, errors] = in_child(use);
    EXPECT_EQ(status, kRefused) << &use - uses.data();
    EXPECT_THAT(errors, HasSubstr("forked child"));
  }
  heap->controls().release();
  m->collect(Collection::concurrent);
  EXPECT_TRUE(is_list(list, 100));
}

TEST_F(Fork, AChildMayReadObjectsAndRunItsDestructors) {
  const auto [status, errors] = in_child([&] {
    if (!is_list(list, 100)) _exit(1);
    handle = {};
    list = {};
    m.reset();
    recorder.reset();
    heap.reset();
  });
  EXPECT_EQ(status, 0) << errors;
}

}  // namespace
}  // namespace tessera::test

#endif
