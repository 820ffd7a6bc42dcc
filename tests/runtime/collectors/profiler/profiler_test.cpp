// `--profile` on programs whose truth is known.

#include <tessera/tests/support/fixtures.hpp>

namespace tessera::test {
namespace {

class Profiles : public testing::Test {
 protected:
  Profile last_profile() {
    m_.collect();
    return recorder_.history().profiles.back();
  }

  void allocate_garbage(std::size_t bytes) {
    for (std::size_t i = 0; i < bytes / 1_KiB; ++i) m_.make_array<char>(1_KiB - 2 * kHeaderSize);
  }

  Heap heap_{{.size = 64_MiB, .profile = true}};
  Recorder recorder_{heap_.events()};
  Mutator m_{heap_};
};

TEST_F(Profiles, CountEveryObjectOnceWhateverItsSizeAndThread) {
  const Profile before = last_profile();
  m_.blocking([&] {
    std::vector<std::jthread> threads;
    threads.reserve(3);
    for (int i = 0; i < 3; ++i) {
      threads.emplace_back([&] {
        Mutator m{heap_};
        for (int n = 0; n < 2000; ++n) {
          m.make_array<char>(200);
          m.make_array<char>(3000);
          if (n % 500 == 0) m.make_array<Field<Object>>(600_KiB / sizeof(Ref));
        }
      });
    }
  });
  const Profile after = last_profile();
  std::map<std::size_t, std::size_t> objects;
  for (const SizeClass& size : after.sizes) objects[size.up_to] += size.objects;
  for (const SizeClass& size : before.sizes) objects[size.up_to] -= size.objects;
  std::erase_if(objects, [](const auto& item) { return item.second == 0; });
  EXPECT_EQ(objects, (decltype(objects){{256, 6000}, {4_KiB, 6000}, {1_MiB, 12}}));
  EXPECT_EQ(after.array_bytes - before.array_bytes, after.allocated_bytes - before.allocated_bytes);
}

// Half of the objects die at once, and the others when 2 MiB more have been allocated.
TEST_F(Profiles, FindTheAgesAtWhichObjectsDie) {
  const Local ring{m_, m_.make_array<Field<Array<char>>>(4096)};
  for (std::size_t i = 0; i < 100'000; ++i) {
    m_.make_array<char>(256 - 2 * kHeaderSize);
    const Ptr kept = m_.make_array<char>(256 - 2 * kHeaderSize);
    (*ring)[i % 4096] = kept;
  }
  const Profile profile = last_profile();
  ASSERT_GE(profile.ages.size(), 5U);
  for (const std::size_t young : {0U, 1U, 2U}) EXPECT_NEAR(profile.ages[young].survival, 0.5, 0.04);
  EXPECT_NEAR(profile.ages[3].survival, 0.5 / 3, 0.02) << "from 1 to 4 MiB";
  EXPECT_NEAR(profile.ages[4].survival, 0, 0.01);
  EXPECT_NEAR(static_cast<double>(profile.live_bytes.value_or(0)), 1_MiB, 64_KiB);
}

TEST_F(Profiles, SortStoresByTheAgesOfTheirObjectsHoweverManyTracesCameBetween) {
  const Local old{m_, new_node(m_, 1)};
  allocate_garbage(5_MiB);
  const Local young{m_, new_node(m_, 2)};
  allocate_garbage(3_MiB);
  const StoreCounts before = last_profile().stores;
  int times = 0;
  for (const Ptr holder : {young.get(), old.get()}) {
    for (const Ptr value : {Ptr<Node>{}, young.get(), old.get()}) {
      for (int i = ++times; i > 0; --i) holder->next = value;
    }
  }
  StoreCounts counts = last_profile().stores;
  std::ranges::transform(counts, before, counts.begin(), std::minus{});
  EXPECT_THAT(counts, testing::ElementsAre(1, 2, 3, 4, 5, 6));
}

}  // namespace
}  // namespace tessera::test
