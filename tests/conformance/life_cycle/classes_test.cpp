#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <tessera/experiments/run/native_memory.hpp>
#include <tessera/tests/support/life_cycle.hpp>

namespace tessera::test {
namespace {

TEST_P(Rule, Rule25EqualStringsAreOneObjectAndUnusedOnesLeaveThePool) {
  constexpr std::size_t kCount = 1500;
  std::array<Global<ReferenceArray<String>>, 3> found;
  on_threads(t.heap, m, 3, [&](Mutator& own, unsigned thread) {
    found.at(thread) = Global{own, own.make_array<Field<String>>(kCount)};
    for (std::size_t i = 0; i < kCount; ++i) found.at(thread)[i] = intern(own, std::to_string(i));
  });
  collect();
  for (std::size_t i = 0; i < kCount; ++i) {
    const Ptr again = intern(m, std::to_string(i));
    ASSERT_EQ(to_string(again), std::to_string(i));
    for (const auto& strings : found) ASSERT_TRUE(strings[i] == again);
  }
  define_plugin(m);  // its symbols are in the pool too
  found = {};
  collect_whole_heap();
  EXPECT_EQ(t.heap.classes().interned_strings, 0U);
}

TEST_P(Rule, Rule26EachOfManyThingsKeepsAClass) {
  using Keeper = std::function<Ptr<Object>(const Local<Class>&)>;
  const auto subclass = [&](const Local<Class>& type) {
    const Ptr loader = new_loader(m, "child");
    return define_class(m, loader, {.name = "Child"}, type);
  };
  const std::vector<Keeper> keepers{
      [&](const Local<Class>& type) { return new_instance(m, type); },
      [&](const Local<Class>& type) { return type->loader.get(); },
      [&](const Local<Class>& type) { return type.get(); },
      [&](const Local<Class>& type) { return new_instance_array(m, type, 0); },
      [&](const Local<Class>& type) { return new_instance_array(m, type, 100'000); },
      [&](const Local<Class>& type) { return new_instance(m, subclass(type)); },
      [&](const Local<Class>& type) { return m.clone(new_instance(m, type)); },
      [&](const Local<Class>& type) { return m.clone(new_instance_array(m, type, 4)); },
  };
  for (const Keeper& keeper : keepers) {
    Global<Object> kept{m};
    WeakHandle<Class> watched;
    {
      const Local type{m, define_plugin(m)};
      static_reference(type, "slot") = new_list(m, 3);
      watched = {m, type};
      kept = keeper(type);
    }
    collect_whole_heap();
    ASSERT_TRUE(watched.get()) << &keeper - keepers.data();
    ASSERT_TRUE(is_list(static_reference(watched.get(), "slot").cast<Node>(), 3));
    kept = nullptr;
    collect_whole_heap();
    ASSERT_FALSE(watched.get());
    ASSERT_EQ(t.heap.classes().unloaded, t.heap.classes().loaded);
  }
}

TEST_P(Rule, Rule26WhatAFinalizerCouldResurrectKeepsItsClass) {
  Global<Instance> saved{m};
  {
    const Local loader{m, new_loader(m, "plugin")};
    const Local base{
        m, define_class(m, loader, {.name = "Base", .finalizer = [&](Mutator&, Ptr<Instance> self) {
                                      saved = self;
                                    }})};
    new_instance(m, define_class(m, loader, {.name = "Heir"}, base));
  }
  collect_whole_heap();
  await_finalizers(m);
  collect_whole_heap();
  EXPECT_EQ(to_string(class_of(saved)->name), "Heir");
  EXPECT_EQ(t.heap.classes().unloaded, 0U);
  saved = nullptr;
  collect_whole_heap();
  EXPECT_EQ(t.heap.classes().unloaded, 2U);
}

TEST_P(Rule, Rule27ALoadersClassesGoTogetherWithAllThatTheyHold) {
  define_class(m, bootstrap_loader(m), {.name = "Permanent"});
  const std::size_t permanent_bytes = t.heap.classes().metadata_bytes;
  Global<Instance> instance{m};
  WeakHandle<Object> constant;
  {
    const Local type{m, define_plugin(m)};
    static_reference(type, "slot") = new_instance(m, type);  // does not keep its own class
    constant = {m, resolve_constant(m, type, 0)};
    instance = new_instance(m, define_class(m, type->loader, {.name = "Sibling"}));
  }
  collect_whole_heap();
  EXPECT_EQ(t.heap.classes().unloaded, 0U);
  instance = nullptr;
  collect_whole_heap();
  EXPECT_EQ(t.heap.classes().unloaded, 2U);
  EXPECT_EQ(t.heap.classes().metadata_bytes, permanent_bytes);
  EXPECT_FALSE(constant.get());
  EXPECT_TRUE(find_class(new_loader(m, "another"), "Permanent"));
}

TEST_P(Tracing, Rule27GrowthOfMetadataAloneStartsACollection) {
  TestHeap t{GetParam(), 512_MiB, {.young_size = 256_MiB}};
  const std::string long_text(100'000, 'x');  // a constant that is never resolved takes no heap
  for (int i = 0; i < 500; ++i) {
    define_class(
        t.m, new_loader(t.m, "plugin"),
        {.name = "Plugin", .constants = {{ClassDefinition::Constant::Kind::string, long_text}}});
    ASSERT_LT(t.heap.classes().metadata_bytes, 40_MiB);
  }
  EXPECT_THAT(
      t.recorder.pauses(),
      testing::Not(testing::Contains(testing::Field(&PauseRecord::cause, Cause::allocation))));
}

std::string standard_error_of(const std::function<void()>& work) {
  const ScratchFolder folder;
  const int original = dup(STDERR_FILENO);
  const int file = creat(folder.file("stderr").c_str(), S_IRUSR | S_IWUSR);
  dup2(file, STDERR_FILENO);
  work();
  dup2(original, STDERR_FILENO);
  close(file);
  close(original);
  return read_file(folder.file("stderr"));
}

TEST_P(Rule, Rule28UnloadingCanBeTurnedOffAndTraced) {
  m.blocking([] {
    for (const bool keeps : {false, true}) {
      TestHeap own{GetParam().setting, 8_MiB, {.keep_classes = keeps, .verbose_class = true}};
      const std::string printed = standard_error_of([&] {
        define_plugin(own.m, "a\nloader");
        own.m.collect(GetParam().collection);
        own.m.collect(Collection::concurrent);
      });
      EXPECT_THAT(printed, HasSubstr(R"([class] loaded "Plugin" of loader "a\nloader")"));
      EXPECT_EQ(printed.find("unloaded") == std::string::npos, keeps);
      EXPECT_EQ(own.heap.classes().unloaded, keeps ? 0U : 1U);
      EXPECT_EQ(own.recorder.classes().size(), keeps ? 1U : 2U);
    }
  });
}

TEST_P(Rule, SubclassesExtendTheLayoutAndTheStatics) {
  const Local base{m, define_plugin(m)};
  ClassDefinition wide{.name = "Wide", .number_fields = {"count"}, .static_numbers = {"total"}};
  for (int i = 0; i < 100; ++i) wide.reference_fields.push_back(fmt::format("field{}", i));
  const Local type{m, define_class(m, base->loader, wide, base)};
  const Local instance{m, new_instance(m, type)};
  reference_field(base, "link").of(instance) = new_list(m, 3);
  reference_field(type, "field99").of(instance) = new_list(m, 4);
  number_field(type, "number").of(instance) = ~std::uint64_t{0};
  number_field(type, "count").of(instance) = 6;
  static_number(type, "total") = 7;
  static_reference(type, "slot") = new_list(m, 5);
  collect();
  EXPECT_TRUE(is_list(reference_field(type, "link").of(instance).cast<Node>(), 3));
  EXPECT_TRUE(is_list(reference_field(type, "field99").of(instance).cast<Node>(), 4));
  EXPECT_TRUE(is_list(static_reference(base, "slot").cast<Node>(), 5));
  EXPECT_EQ(number_field(type, "count").of(instance) + static_number(type, "total"), 13U);
  EXPECT_TRUE(class_of(instance) == type && !class_of(type));
}

TEST_P(Rule, ABadDefinitionIsRefusedAndLeavesNothing) {
  {
    const Local type{m, define_plugin(m)};
    const auto refusal = [&](const ClassDefinition& definition) {
      return message_of<std::invalid_argument>([&] { define_class(m, type->loader, definition); });
    };
    EXPECT_THAT(refusal({.name = "Plugin"}), HasSubstr("already has"));
    EXPECT_THAT(refusal({}), HasSubstr("needs a name"));
    EXPECT_THAT(refusal({.name = "A", .reference_fields = {"x"}, .static_numbers = {"x"}}),
                HasSubstr("two fields"));
    EXPECT_THAT(refusal({.name = "A", .number_fields = std::vector<std::string>(3000)}),
                HasSubstr("16 KiB"));
    EXPECT_THROW(number_field(type, "link"), std::invalid_argument);
    EXPECT_THROW(resolve_constant(m, type, 1), std::invalid_argument);
    collect();
  }
  collect_whole_heap();
  EXPECT_EQ(t.heap.classes().loaded, 1U);
  EXPECT_EQ(t.heap.classes().unloaded, 1U);
}

TEST_P(Rule, NothingReadsTheDeadInstancesOfAnUnloadedClass) {
  constexpr std::size_t kCount = 5000;
  const Local nodes{m, m.make_array<Field<Node>>(kCount)};
  TypeId freed{};
  {
    const Local type{m, define_plugin(m)};
    const Local instances{m, new_instance_array(m, type, 50'000)};
    for (std::size_t i = 0; i < kCount; ++i) {
      nodes[i] = new_node(m, i);
      instances[i] = new_instance(m, type);
      reference_field(type, "link").of(instances[i]) = nodes[i];
    }
    freed = load_header(target_of(instances[0].ref())).type();
    t.heap.controls().force_promotion_in_place(true);  // keeps the two kinds side by side
    m.collect(Collection::young);
    t.heap.controls().force_promotion_in_place(false);
  }
  const Pin pin{m, nodes[kCount / 2].get()};
  collect_whole_heap();
  ASSERT_EQ(describe(freed), nullptr);

  // The index now names a far larger type, which would derail any walk over the dead.
  const Local loader{m, new_loader(m, "next")};
  for (const char* name : {"A", "B"}) {
    ClassDefinition large{.name = name};
    for (int i = 0; i < 60; ++i) large.reference_fields.push_back(std::to_string(i));
    define_class(m, loader, large);
  }
  ASSERT_NE(describe(freed), nullptr);
  for (int round = 0; round < 2; ++round) {
    for (std::size_t i = 0; i < kCount; ++i) nodes[i]->next = new_node(m, i);
    collect_whole_heap();
  }
  for (std::size_t i = 0; i < kCount; ++i)
    ASSERT_EQ(nodes[i]->value + nodes[i]->next->value, 2 * i);
}

#if !TESSERA_SANITIZED  // these read jemalloc's count

/// The limit is far below what keeping anything for each step would take.
void expect_native_memory_under(std::size_t limit, std::size_t steps,
                                const std::function<void(Mutator&, std::size_t)>& step) {
  Heap heap{{.size = 32_MiB}};
  Mutator m{heap};
  std::array<std::size_t, 4> peaks{};
  for (std::size_t i = 0; i < steps; ++i) {
    step(m, i);
    if (i % (steps / 400) != 0) continue;
    std::size_t& peak = peaks.at(i * peaks.size() / steps);
    peak = std::max(peak, experiments::native_bytes().value());
  }
  for (const std::size_t peak : peaks) {
    fmt::print("peak of native memory in a quarter of the run: {}\n", format_size(peak));
    EXPECT_LT(peak, limit);
  }
}

TEST(NativeMemory, LevelsOffOverMoreClassesThanThereAreTypes) {
  // `define_class` waits at 24 MiB by its own estimate.
  expect_native_memory_under(56_MiB, 1'200'000,
                             [](Mutator& m, std::size_t) { new_instance(m, define_plugin(m)); });
}

TEST(NativeMemory, LevelsOffOverThrowawayConstants) {
  expect_native_memory_under(16_MiB, 20'000'000,
                             [](Mutator& m, std::size_t i) { intern(m, std::to_string(i)); });
}

TEST(NativeMemory, LevelsOffOverThrowawayWeakHandles) {
  expect_native_memory_under(16_MiB, 20'000'000,
                             [](Mutator& m, std::size_t i) { WeakHandle{m, new_node(m, i)}; });
}

#endif

}  // namespace
}  // namespace tessera::test
