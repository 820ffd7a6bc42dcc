#include <numeric>
#include <sstream>

#include <fmt/format.h>

#include <tessera/experiments/lab/cpu_choice.hpp>
#include <tessera/experiments/run/contention.hpp>
#include <tessera/runtime/events/log/machine.hpp>
#include <tessera/tests/support/command.hpp>
#include <tessera/tests/support/fixtures.hpp>

namespace tessera::test {
namespace {

std::string model_in_cpuinfo(const std::string& text) {
  std::istringstream cpuinfo{text};
  return cpu_model(cpuinfo);
}

std::string arm_cpuinfo(const std::string& part) {
  return fmt::format(
      "processor\t: 0\nBogoMIPS\t: 50.00\nFeatures\t: fp asimd\nCPU implementer\t: 0x41\n"
      "CPU architecture: 8\nCPU variant\t: 0x3\nCPU part\t: {}\nCPU revision\t: 1\n\n",
      part);
}

TEST(CpuModel, IsTheNameIfThereIsOne) {
  EXPECT_EQ(model_in_cpuinfo("model\t\t: 17\nmodel name\t: AMD EPYC\ncpu MHz\t: 1\n"), "AMD EPYC");
  EXPECT_EQ(model_in_cpuinfo("processor\t: 0\ncpu\t\t: POWER9\n"), "POWER9");
  EXPECT_EQ(model_in_cpuinfo(""), "unknown");
}

TEST(CpuModel, OfArmIsTheNumbersOfEachKindOfCore) {
  const std::string big = arm_cpuinfo("0xd0c");
  const std::string little = arm_cpuinfo("0xd05");
  EXPECT_EQ(model_in_cpuinfo(big + big), "Arm implementer 0x41 part 0xd0c variant 0x3 revision 1");
  EXPECT_EQ(model_in_cpuinfo("model name\t: ARMv8 Processor\n" + big), model_in_cpuinfo(big));
  EXPECT_THAT(model_in_cpuinfo(little + big),
              testing::AllOf(HasSubstr("0xd0c"), HasSubstr("0xd05")));
  EXPECT_EQ(model_in_cpuinfo(little + big), model_in_cpuinfo(big + little));
}

/// Two sockets of two nodes of two cores of two threads, numbered as Linux numbers x86's: the first
/// threads of all the cores, and then the second.
class MadeUpMachine : public testing::Test {
 protected:
  MadeUpMachine() {
    std::iota(cpus_.begin(), cpus_.end(), 0U);
    for (const unsigned cpu : cpus_) {
      const std::string folder = fmt::format("sys/devices/system/cpu/cpu{}/", cpu);
      put(folder + "topology/physical_package_id", std::to_string(cpu % 8 / 4));
      put(folder + "topology/thread_siblings_list", fmt::format("{},{}", cpu % 8, cpu % 8 + 8));
      put(folder + fmt::format("node{}/cpulist", cpu % 8 / 2), "");
      put(folder + "cpufreq/scaling_governor", cpu == 15 ? "powersave" : "performance");
    }
    put("proc/loadavg", "3.50 1.00 0.50 2/300 1234");
  }

  void put(const std::string& name, const std::string& text) const {
    create_directories((root_ / name).parent_path());
    std::ofstream{root_ / name} << text << '\n';
  }

  std::vector<unsigned> chosen(std::size_t count, const char* placement) const {
    return experiments::choose_cpus(read_cpu_layout(cpus_, root_), count, placement);
  }

  ScratchFolder folder_;
  std::filesystem::path root_ = folder_.file("");
  std::vector<unsigned> cpus_ = std::vector<unsigned>(16);
};

TEST_F(MadeUpMachine, IsDescribedAsFarAsTheProcessMayUseIt) {
  Machine whole;
  whole.read_cpus(cpus_, root_);
  EXPECT_EQ(std::tie(whole.sockets, whole.nodes, whole.threads_per_core), std::tuple(2, 4, 2));
  EXPECT_EQ(whole.governor, "performance + powersave");
  EXPECT_EQ(whole.load, 3.5);
  Machine part;
  part.read_cpus(chosen(4, "separate"), root_);
  EXPECT_EQ(std::tie(part.sockets, part.nodes, part.threads_per_core), std::tuple(1, 2, 1));
  Machine bare;
  bare.read_cpus(cpus_, root_ / "nothing");
  EXPECT_EQ(std::tie(bare.sockets, bare.nodes, bare.threads_per_core), std::tuple(1, 1, 1));
}

TEST_F(MadeUpMachine, HasItsCoresFilledOrSpreadOver) {
  EXPECT_THAT(chosen(10, "compact"), testing::ElementsAre(0, 8, 1, 9, 2, 10, 3, 11, 4, 12));
  EXPECT_THAT(chosen(10, "separate"), testing::ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9));
  EXPECT_THAT(chosen(10, "spread"), testing::ElementsAre(0, 4, 2, 6, 1, 5, 3, 7, 8, 12));
  cpus_ = {3, 9, 11, 13};  // as a container may be given
  EXPECT_THAT(chosen(4, "compact"), testing::ElementsAre(9, 3, 11, 13));
  EXPECT_THAT(chosen(4, "spread"), testing::ElementsAre(9, 13, 3, 11));
}

TEST_F(MadeUpMachine, StarvesARunOnlyIfItHasNoTimeToSpare) {
  using experiments::CpuTimes;
  put("proc/self/cgroup", "0::/job");
  // Two CPUs for ten seconds, of which the run itself has eight. The third is not its own.
  const auto times = [&](int busy, int idle, int stolen, int throttled_ms) {
    put("proc/stat",
        fmt::format("cpu  9 9 9 9 9 9 9 9\ncpu0 {0} 0 0 {1} 0 0 0 {2}\ncpu1 0 0 {0} 0 {1} 0 0 {2}\n"
                    "cpu2 1000 0 0 0 0 0 0 0\nintr 1",
                    busy, idle, stolen));
    put("sys/fs/cgroup/job/cpu.stat",
        fmt::format("nr_throttled 1\nthrottled_usec {}000", throttled_ms));
    CpuTimes found = CpuTimes::read(std::array{0U, 1U}, root_);
    found.own = 8;
    return found;
  };
  EXPECT_FALSE(times(400, 600, 0, 0).is_starved());
  EXPECT_FALSE(times(600, 400, 0, 0).is_starved());
  EXPECT_DOUBLE_EQ(times(950, 50, 0, 0).lost(), 10);
  EXPECT_TRUE(times(950, 50, 0, 0).is_starved());
  EXPECT_TRUE(times(400, 500, 100, 0).is_starved());
  EXPECT_TRUE(times(400, 600, 0, 900).is_starved());
}

TEST(Results, NameTheCommitAndTheBuild) {
  const nlohmann::json build =
      tessera("run trees --shards 1 --duration 1ms --json").json()["build"];
  EXPECT_THAT(build["type"].get<std::string>(), HasSubstr(Machine::describe().compiler));
  const std::string commit = build["commit"];
  const std::string git = "git -C '" TESSERA_SOURCE_DIR "' ";
  const bool is_in_git =
      shell("test -e '" TESSERA_SOURCE_DIR "/.git' && " + git + "rev-parse HEAD").status == 0;
  EXPECT_EQ(shell(git + "cat-file -t " + commit.substr(0, commit.find('-'))).out,
            is_in_git ? "commit\n" : "");
}

}  // namespace
}  // namespace tessera::test
