// A machine that is short of addresses, threads, disk or cores.

#include <fmt/format.h>
#include <sched.h>

#include <tessera/experiments/run/native_memory.hpp>
#include <tessera/runtime/options/cpu_limits.hpp>
#include <tessera/runtime/options/memory_limits.hpp>
#include <tessera/tests/support/command.hpp>
#include <tessera/tests/support/life_cycle.hpp>

namespace tessera::test {
namespace {

// A sanitizer must be the first library loaded, and needs terabytes of addresses for itself.
#if !TESSERA_SANITIZED

/// Raises the variable from `first` until the kernel refuses nothing. Returns the errors seen.
std::string errors_for_every(const char* variable, int first, const std::string& flags) {
  std::string errors;
  for (int n = first;; ++n) {
    const Deadline deadline{fmt::format("the run with {}={} to end", variable, n)};
    const Outcome outcome =
        tessera("run refs --shards 1 --gc-workers 4 " + flags,
                fmt::format("env LD_PRELOAD='{}' {}={}", TESSERA_STINGY_KERNEL, variable, n));
    if (!outcome.out.starts_with("refused")) {
      EXPECT_EQ(outcome.status, 0) << outcome.err;
      return errors;
    }
    EXPECT_THAT(outcome.status, testing::AllOf(testing::Ge(0), testing::Le(3))) << n << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr(outcome.status == 0 ? "" : "tessera: ")) << n;
    errors += outcome.err;
  }
}

TEST(Shortage, WhicheverMappingFailsTheErrorSaysSo) {
  // The first is jemalloc's, before `main`.
  const std::string errors =
      errors_for_every("STINGY_MMAP", 2, "--heap 32M --collector mark-compact --verify");
  EXPECT_THAT(errors, HasSubstr("cannot map"));
  EXPECT_THAT(errors, HasSubstr("a pause cannot go on: cannot map")) << "the verifier's table";
}

TEST(Shortage, HoweverFewThreadsAreAllowedTheErrorNamesTheOneRefused) {
  const std::string errors = errors_for_every("STINGY_THREADS", 0, "--initial-heap 4M");
  for (const char* thread : {"4 GC workers", "the marking thread", "the shrinker", "thread 1 of 1",
                             "the finalizer thread"})
    EXPECT_THAT(errors, HasSubstr(std::string{"cannot start "} + thread));
}

TEST(Shortage, ASmallHeapWorksUnderAnAddressSpaceLimitAndALargeOneSaysWhyNot) {
  const std::string limit = "ulimit -v 4194304;";
  for (const std::string& flags : contenders(Tier::quick)) {
    const Outcome outcome = tessera("run refs --shards 1 --heap 32M " + flags, limit);
    EXPECT_EQ(outcome.status, 0) << flags << outcome.err;
  }
  for (const std::string& tight : {limit, std::string{"ulimit -d 1048576;"}})
    EXPECT_EQ(shell(tight + "'" TESSERA_BINARY_DIR "/tessera-scheme' /dev/null").status, 0)
        << "with no size";
  const Outcome outcome = tessera("run refs --shards 1 --heap 3G", limit);
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("ulimit -v"));
}

#endif

TEST(Shortage, ADiskThatFillsUpEndsTheLogAtAWholeLineAndNotTheRun) {
  const ScratchFolder folder;
  const Outcome outcome = tessera(
      "run splay --shards 1 --young-size 128K --events " + folder.file("log"), "ulimit -f 16;");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err,
              testing::ContainsRegex("^tessera: cannot write the event log .*: File too large\n$"));
  EXPECT_THAT(outcome.out, HasSubstr(" ok\n"));
  EXPECT_GT(read_events(folder.file("log")).size(), 2U);
}

std::size_t entries_in(const char* folder) {
  return static_cast<std::size_t>(
      std::ranges::distance(std::filesystem::directory_iterator{folder}));
}

// Under a sanitizer its leak check has the last word, and its own mappings come and go.
TEST(Shortage, TenThousandHeapsLeakNothing) {
  const auto& collectors = Catalogue<CollectorKind>::all();
  const auto make_and_destroy = [&](std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      Heap heap{{.size = 1_MiB,
                 .collector = std::string{collectors[i % collectors.size()].name},
                 .events = i % 16 == 0 ? "/dev/null" : ""}};
      Mutator m{heap};
      const Local type{m, define_plugin(m)};
      if (i % 8 == 0) register_cleanup(m, new_instance(m, type), [](Mutator&) {});
      identity_hash(type);
      m.collect(i % 2 == 0 ? Collection::start_marking : Collection::young);
    }
  };
  const auto mappings = [] { return std::ranges::count(read_file("/proc/self/maps"), '\n'); };
  make_and_destroy(scaled(500, 56));
  const std::size_t files = entries_in("/proc/self/fd");
  const std::size_t threads = entries_in("/proc/self/task");
  const auto mapped = mappings();
  const auto native = experiments::native_bytes();

  make_and_destroy(scaled(10'000, 112));
  EXPECT_EQ(entries_in("/proc/self/fd"), files);
  EXPECT_LE(entries_in("/proc/self/task"), threads + 8) << "oneTBB and jemalloc keep a few";
  if (TESSERA_SANITIZED) return;
  EXPECT_LE(mappings(), mapped + 32);
  // Each of oneTBB's seven threads costs jemalloc 29 KiB from whenever it first allocates.
  EXPECT_LE(*experiments::native_bytes(), *native + 256_KiB);
}

class Cgroups : public testing::Test {
 protected:
  void write(const std::string& path, const std::string& text) const {
    std::filesystem::create_directories(std::filesystem::path{root.file(path)}.parent_path());
    std::ofstream{root.file(path)} << text;
  }
  std::optional<unsigned> quota() const { return cpu_quota(root.file("")); }

  ScratchFolder root;
};

TEST_F(Cgroups, Version2GivesTheTightestQuotaOfAnyAncestor) {
  EXPECT_EQ(quota(), std::nullopt);
  write("proc/self/cgroup", "0::/pods/web:1\n");
  write("sys/fs/cgroup/pods/web:1/cpu.max", "max 100000\n");
  EXPECT_EQ(quota(), std::nullopt);
  write("sys/fs/cgroup/pods/cpu.max", "250000 100000\n");
  EXPECT_EQ(quota(), 3U);
  write("sys/fs/cgroup/pods/web:1/cpu.max", "10000 100000\n");
  EXPECT_EQ(quota(), 1U);
}

TEST_F(Cgroups, Version1IsFoundThoughAContainerSeesOnlyItsOwnGroup) {
  write("proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/abc\n0::/\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(quota(), std::nullopt);
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "400000\n");
  EXPECT_EQ(quota(), 4U);
}

TEST_F(Cgroups, TheTightestMemoryLimitOfEitherVersionCounts) {
  const auto memory = [&] { return available_memory(root.file("")); };
  const std::size_t machine = memory();
  write("proc/self/cgroup", "4:memory:/docker/abc\n0::/pods/web\n");
  write("sys/fs/cgroup/pods/web/memory.max", "max\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  EXPECT_EQ(memory(), machine);
  write("sys/fs/cgroup/pods/memory.max", "536870912\n");
  EXPECT_EQ(memory(), 512_MiB);
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "268435456\n");
  EXPECT_EQ(memory(), 256_MiB);
}

TEST_F(Cgroups, TheCommitLimitCountsWhereTheKernelNeverOvercommits) {
  write("proc/meminfo", "MemTotal:  900000 kB\nCommitLimit:  262144 kB\nCommitted_AS:  7 kB\n");
  write("proc/sys/vm/overcommit_memory", "0\n");
  EXPECT_GT(available_memory(root.file("")), 256_MiB);
  write("proc/sys/vm/overcommit_memory", "2\n");
  EXPECT_EQ(available_memory(root.file("")), 256_MiB);
}

TEST(Shortage, HeapsWithNoSizeStartSmallAndLeaveRoomForEachOther) {
  std::array<Heap, 4> heaps;
  for (Heap& heap : heaps) {
    EXPECT_LE(heap.options().size, available_memory() / 4 * 3);
    EXPECT_GT(heap.options().size, 64_MiB);
    EXPECT_EQ(heap.memory().size, heap.options().initial_size);
    EXPECT_EQ(heap.memory().touched, 0U);
  }
}

TEST(Shortage, DefaultWorkersFollowTheAffinityMask) {
  const Outcome outcome =
      tessera("run splay --shards 1 --json", fmt::format("taskset -c {}", sched_getcpu()));
  EXPECT_EQ(outcome.json()["options"]["gc_workers"], 1);
}

}  // namespace
}  // namespace tessera::test
