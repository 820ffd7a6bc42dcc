#include <sstream>

#include <fmt/format.h>

#include <tessera/runtime/events/log/machine.hpp>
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

}  // namespace
}  // namespace tessera::test
