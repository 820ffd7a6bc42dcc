// Heaps that share a process's addresses, and kernels that limit or refuse what they are asked.

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <tessera/regions/memory/reservation.hpp>
#include <tessera/runtime/options/cpu_limits.hpp>
#include <tessera/tests/support/fixtures.hpp>

namespace tessera::test {
namespace {

struct Block {
  Field<Block> next;
  Field<Bytes> bytes;
  using Traced = Fields<&Block::next, &Block::bytes>;
};

/// A heap with a list in it, that is built and checked from the test's one thread.
class Tenant {
 public:
  explicit Tenant(const HeapOptions& options = {}) : heap{options} {
    Mutator m{heap};
    list_ = Global<Block>{m};
  }

  void add(std::size_t bytes, std::size_t piece = 4_KiB) {
    Mutator m{heap};
    for (std::size_t added = 0; added < bytes; added += piece, size_ += piece) {
      const Ptr array = m.make_array<std::uint8_t>(piece);
      array[0] = array[piece - 1] = static_cast<std::uint8_t>(length_);
      list_ = m.make<Block>(list_.get(), array);
      ++length_;
    }
  }

  void check_and_drop() {
    Mutator m{heap};
    m.collect();
    for (; list_; list_ = list_->next) {
      const auto mark = static_cast<std::uint8_t>(--length_);
      ASSERT_TRUE(list_->bytes[0] == mark && list_->bytes[list_->bytes->size() - 1] == mark);
    }
    EXPECT_EQ(length_, 0U);
    m.collect();
  }

  std::size_t size() const { return size_; }

  Heap heap;

 private:
  Global<Block> list_;
  std::size_t length_ = 0;
  std::size_t size_ = 0;
};

TEST(Addresses, ManyHeapsWithNoSizeGrowSideBySide) {
  std::array<Tenant, scaled(16, 12)> tenants;
  for (int round = 0; round < 2; ++round) {
    for (Tenant& tenant : tenants) {
      tenant.add(scaled(10_MiB, 3_MiB));
      tenant.add(3_MiB, 3_MiB);
    }
  }
  for (Tenant& tenant : tenants) {
    EXPECT_EQ(tenant.heap.options().size, tenants[0].heap.options().size);
    tenant.check_and_drop();
  }
}

TEST(Addresses, HeapsCanUseAllThatIsLeftAndOneGetsWhatAnotherGivesBack) {
  constexpr std::size_t kLeft = 128_MiB;
  const Reservation others{Reservation::kLargestHeap - kLeft};
  const HeapOptions options{.size = 2 * kLeft, .initial_size = 4_MiB, .region_size = 1_MiB};
  Tenant first{options};
  Tenant second{options};
  const auto fill_both = [&] {
    for (;;) {
      first.add(3_MiB);
      second.add(1_MiB);
    }
  };
  EXPECT_THAT(message_of<OutOfMemory>(fill_both), HasSubstr("is taken by other heaps"));
  EXPECT_GT(first.size() + second.size(), kLeft * 3 / 4);

  first.check_and_drop();
  wait_until("the first heap to shrink", [&] { return first.heap.memory().touched <= 12_MiB; });
  second.add(kLeft / 4);
  second.check_and_drop();
}

// A sanitizer commits terabytes for itself.
#if !TESSERA_SANITIZED

/// What `ulimit -d` limits, and what a kernel that does not overcommit keeps count of.
std::size_t committed_bytes() {
  const std::string status = read_file("/proc/self/status");
  return std::stoul(status.substr(status.find("VmData:") + 7)) * 1_KiB;
}

TEST(Addresses, AHeapThatGrowsCommitsOnlyWhatItUses) {
  const Heap that_starts_the_workers{{.size = 8_MiB}};
  for (const char* collector : {"regional", "refcount", "none"}) {
    const std::size_t before = committed_bytes();
    Tenant tenant{{.size = 8_GiB, .initial_size = 32_MiB, .collector = collector}};
    tenant.add(8_MiB);
    EXPECT_LT(committed_bytes(), before + 128_MiB) << collector;
  }
}

TEST(AddressesDeathTest, AKernelThatWillCommitNoMoreBringsOutOfMemoryAndTheHeapStillWorks) {
  const auto program = [] {
    Tenant tenant{{.size = 8_GiB, .initial_size = 32_MiB}};
    const rlimit limit{committed_bytes() + 160_MiB, RLIM_INFINITY};
    setrlimit(RLIMIT_DATA, &limit);
    std::fputs(message_of<OutOfMemory>([&] { tenant.add(1_GiB); }).c_str(), stderr);
    const bool used_most = tenant.size() > 64_MiB;
    tenant.check_and_drop();
    tenant.add(32_MiB);
    std::_Exit(used_most && !testing::Test::HasFailure() ? 0 : 1);
  };
  EXPECT_EXIT(program(), testing::ExitedWithCode(0), "refused by the system");
}

TEST(AddressesDeathTest, AHeapThatIsRefusedFarBelowItsBoundUsesAllThatItHas) {
  const auto program = [] {
    Heap heap{{.size = 8_GiB, .initial_size = 32_MiB}};
    Mutator m{heap};
    const rlimit limit{committed_bytes() + 160_MiB, RLIM_INFINITY};
    setrlimit(RLIMIT_DATA, &limit);
    Local<Block> list{m};
    EXPECT_THROW(for (;;) list = m.make<Block>(list, m.make_array<std::uint8_t>(4_KiB)),
                 OutOfMemory);
    Ptr last = list.get();
    for (int kept = 0; kept < 14'000; ++kept) last = last->next;
    last->next = nullptr;
    for (int i = 0; i < 10; ++i) m.collect();
    EXPECT_NO_THROW(m.make_array<std::uint8_t>(16_MiB)) << "those collections were not fruitless";
    list = nullptr;
    EXPECT_NO_THROW(m.make_array<std::uint8_t>(80_MiB));
    std::_Exit(testing::Test::HasFailure() ? 1 : 0);
  };
  EXPECT_EXIT(program(), testing::ExitedWithCode(0), "");
}

#endif

/// From now on this process's `call` fails with `error`, unless its second argument is over `most`.
void refuse_call(unsigned call, unsigned error, unsigned most = ~0U) {
  std::array<sock_filter, 6> rules{{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[1])),
      BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, most, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog filter{rules.size(), rules.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) fail("seccomp is not to be had");
}

TEST(KernelDeathTest, AContainerThatForbidsTheNumaCallsHearsNothingOfIt) {
  const auto program = [] {
    for (const unsigned call : std::array<unsigned, 2>{SYS_get_mempolicy, SYS_mbind})
      refuse_call(call, EPERM);
    for (const char* numa : {"local", "interleave", "off"}) Tenant{{.numa = numa}}.add(1_MiB);
    std::_Exit(0);
  };
  EXPECT_EXIT(program(), testing::ExitedWithCode(0), "^$");
}

TEST(KernelDeathTest, TheAffinityMaskIsReadThoughTheMachineHasOver1024Cpus) {
  const auto program = [] {
    const std::vector<unsigned> first{own_cpus().at(0)};
    refuse_call(SYS_sched_getaffinity, EINVAL, sizeof(cpu_set_t));
    run_on(first);
    std::_Exit(own_cpus() == first && available_cores() == 1 ? 0 : 1);
  };
  EXPECT_EXIT(program(), testing::ExitedWithCode(0), "^$");
}

}  // namespace
}  // namespace tessera::test
