#include <tessera/tests/support/life_cycle.hpp>

namespace tessera::test {
namespace {

using namespace std::chrono_literals;

RootKind root_of(Mutator& m, Ptr<Object> object) { return why_alive(m, object).value().root; }

TEST_P(Rule, Rule01LocalsOfEachThreadAreRoots) {
  std::atomic<int> stage = 0;
  WeakHandle<Node> watched;
  std::jthread other{[&] {
    Mutator own{t.heap, "other"};
    const Local list{own, new_list(own, 3)};
    watched = {own, list};
    stage = 1;
    sleep_until(own, "the collection", [&] { return stage == 2; });
  }};
  sleep_until(m, "the other thread's list", [&] { return stage == 1; });
  collect();
  EXPECT_TRUE(is_list(watched.get(), 3));
  EXPECT_THAT(why_alive(m, watched.get())->to_string(), HasSubstr("local root (thread \"other\")"));
  stage = 2;
  join(m, "the other thread to leave", other);
  collect();
  EXPECT_FALSE(watched.get());
}

TEST_P(Rule, Rule02StaticFieldsOfLiveClassesAreRoots) {
  const WeakHandle type{m, define_class(m, bootstrap_loader(m),
                                        {.name = "Settings", .static_references = {"current"}})};
  expect_kept_only_until(
      [&] {
        const Local list{m, new_list(m, 3)};
        static_reference(type.get(), "current") = list;
        return list.get();
      },
      [&] {
        EXPECT_EQ(root_of(m, static_reference(type.get(), "current")), RootKind::static_field);
        static_reference(type.get(), "current") = nullptr;
      });
}

TEST_P(Rule, Rule03ResolvedConstantsAreRoots) {
  using Constant = ClassDefinition::Constant;
  const Local type{m, define_class(m, bootstrap_loader(m),
                                   {.name = "Texts",
                                    .constants = {{Constant::Kind::string, "resolved"},
                                                  {Constant::Kind::string, "not resolved"}}})};
  const WeakHandle resolved{m, resolve_constant(m, type, 0)};
  const WeakHandle other{m, intern(m, "not resolved")};
  collect_whole_heap();
  EXPECT_EQ(to_string(resolved.get().cast<String>()), "resolved");
  EXPECT_EQ(root_of(m, resolved.get()), RootKind::constant);
  EXPECT_FALSE(other.get());
}

TEST_P(Rule, Rule04NativeHandlesAreRoots) {
  Global<Node> handle{m};
  expect_kept_only_until([&] { return (handle = new_list(m, 3)).get(); },
                         [&] {
                           EXPECT_EQ(root_of(m, handle), RootKind::handle);
                           handle = {};
                         });
}

TEST_P(Rule, Rule05TheRuntimesOwnObjectsAreRoots) {
  const WeakHandle loader{m, bootstrap_loader(m)};
  collect_whole_heap();
  EXPECT_EQ(to_string(loader.get()->name), "bootstrap");
  EXPECT_EQ(root_of(m, loader.get()), RootKind::runtime);
}

TEST_P(Rule, Rule06AnObjectWhoseMonitorIsHeldIsARoot) {
  const WeakHandle watched{m, new_list(m, 3)};
  enter_monitor(m, watched.get());
  enter_monitor(m, watched.get());
  exit_monitor(m, watched.get());
  collect();
  ASSERT_TRUE(is_list(watched.get(), 3));
  EXPECT_EQ(root_of(m, watched.get()), RootKind::monitor);
  exit_monitor(m, watched.get());
  EXPECT_THROW(exit_monitor(m, watched.get()), std::logic_error);
  collect();
  EXPECT_FALSE(watched.get());
}

TEST_P(Rule, Rule07WhatACallbackHoldsIsARoot) {
  std::optional<Callback<Node>> callback;
  std::optional<RootKind> kind;
  expect_kept_only_until(
      [&] {
        const Ptr list = new_list(m, 3);
        callback.emplace(m, list,
                         [&](Mutator& caller, Ptr<Node> held) { kind = root_of(caller, held); });
        return list;
      },
      [&] {
        (*callback)(m);
        callback.reset();
      });
  EXPECT_EQ(kind, RootKind::callback);
}

TEST_P(Rule, Rule08RememberedSlotsAreRootsOfAPartialCollection) {
  const Local old{m, new_node(m, 0)};
  m.collect();
  old->next = new_list(m, 3);
  const WeakHandle watched{m, old->next};
  collect();
  EXPECT_TRUE(is_list(watched.get(), 3));
  old->next = nullptr;
  collect();
  EXPECT_FALSE(watched.get());
}

TEST_P(Rule, ACycleWithNoRootIsGarbage) {
  const WeakHandle watched{m, new_list(m, 2)};
  watched.get()->next->next = watched.get();
  EXPECT_FALSE(why_alive(m, watched.get()));
  collect();
  EXPECT_FALSE(watched.get());
}

TEST_P(Rule, IdentityHashesSurviveMovingAndAreDistinct) {
  constexpr std::size_t kCount = 3000;
  const Local objects{m, m.make_array<Field<Object>>(kCount)};
  std::vector<std::uint64_t> hashes;
  for (std::size_t i = 0; i < kCount; ++i) {
    identity_hash(new_node(m, i));  // garbage, whose entry must not pass to another object
    objects[i] = i % 1000 == 0 ? Ptr<Object>{m.make_array<std::uint8_t>(200_KiB)}
                               : Ptr<Object>{new_node(m, i)};
    hashes.push_back(identity_hash(objects[i]));
  }
  for (int round = 0; round < 2; ++round) {
    collect();
    for (std::size_t i = 0; i < kCount; ++i) ASSERT_EQ(identity_hash(objects[i]), hashes[i]);
  }
  for (int i = 0; i < 1000; ++i) hashes.push_back(identity_hash(new_node(m, 0)));
  EXPECT_EQ(std::set(hashes.begin(), hashes.end()).size(), hashes.size());
}

TEST_P(Rule, APinnedObjectStaysPutWhileCollectionsGoOn) {
  make_garbage(m, 600_KiB);
  const Pin small{m, new_list(m, 3)};
  const Pin large{m, m.make_array<std::uint8_t>(300_KiB)};
  const WeakHandle neighbour{m, new_node(m, 1)};
  const Local others{m, new_list(m, 20'000)};
  for (int round = 0; round < 3; ++round) {
    on_threads(t.heap, m, 1, [&](Mutator& own, unsigned) {
      own.collect(GetParam().collection);
      own.blocking([&] { large.address()->data()[7] = 7; });
    });
    ASSERT_EQ(&*small.get(), small.address());
    ASSERT_EQ(&*large.get(), large.address());
    ASSERT_TRUE(is_list(small.get(), 3) && is_list(others, 20'000));
  }
  EXPECT_FALSE(neighbour.get());
  EXPECT_EQ(large.get()[7], 7);
  EXPECT_EQ(root_of(m, small.get()), RootKind::pin);
}

TEST_P(Rule, AMonitorExcludesAndItsWaitersDelayNoPause) {
  constexpr unsigned kThreads = 3;
  const Global counter{m, new_node(m, 0)};
  on_threads(t.heap, m, kThreads, [&](Mutator& own, unsigned) {
    for (int i = 0; i < 200; ++i) {
      const Synchronized outer{own, counter};
      const std::uint64_t before = counter->value;
      const Synchronized inner{own, counter};
      if (i % 50 == 0) own.collect(GetParam().collection);
      counter->value = before + 1;
    }
  });
  EXPECT_EQ(counter->value, kThreads * 200);
}

TEST_P(Rule, WaitingOnAMonitorReleasesItUntilNotified) {
  const Global turn{m, new_node(m, 0)};
  on_threads(t.heap, m, 3, [&](Mutator& own, unsigned self) {
    const Synchronized outer{own, turn};
    const Synchronized inner{own, turn};
    for (unsigned round = 0; round < 3; ++round) {
      const Deadline deadline{"a notification that it is this thread's turn"};
      while (turn->value % 3 != self) EXPECT_TRUE(wait_on_monitor(own, turn));
      own.collect(GetParam().collection);
      ++turn->value;
      notify_all(own, turn);
    }
  });
  EXPECT_EQ(turn->value, 9U);
  EXPECT_THROW(notify_one(m, turn), std::logic_error);
  const Synchronized lock{m, turn};
  notify_one(m, turn);
  EXPECT_FALSE(wait_on_monitor(m, turn, 1ms)) << "a notification is not saved for later";
}

TEST_P(Rule, WhyAliveGivesAShortestPathWithItsFields) {
  const Global array{m, m.make_array<Field<Node>>(4)};
  array[2] = new_list(m, 50);
  Ptr last = array[2];
  while (last->next) last = last->next;
  array[2]->other = last;
  collect();
  EXPECT_EQ(why_alive(m, array[2]->other)->to_string(),
            "native handle root: tessera::Array<tessera::Field<tessera::test::Node> >\n"
            "  element 2: tessera::test::Node\n"
            "  field tessera::test::Node::other: tessera::test::Node\n");

  const Local soft{m, m.make<Soft<Node>>(array[2])};
  array[2] = nullptr;
  EXPECT_EQ(why_alive(m, soft->get())->strength, Strength::soft);
}

TEST_P(Rule, WhyAliveExplainsALoaderAndTheHistogramCountsByClass) {
  Global<Object> instances{m};
  WeakHandle<Loader> loader;
  {
    const Local type{m, define_plugin(m)};
    loader = {m, type->loader};
    const Local array{m, m.make_array<Field<Object>>(100)};
    for (std::size_t i = 0; i < 200; ++i) array[i % 100] = new_instance(m, type);
    instances = array;
  }
  collect();
  EXPECT_THAT(why_alive(m, loader.get())->to_string(),
              testing::EndsWith("  element 0: Plugin\n  its class: class \"Plugin\"\n"
                                "  field tessera::Class::loader: loader \"plugin\"\n"));
  const auto rows = live_histogram(m);
  const auto row = std::ranges::find(rows, "Plugin", &HistogramRow::type);
  ASSERT_NE(row, rows.end());
  EXPECT_EQ(row->objects, 100U);
  EXPECT_EQ(row->bytes, 100 * record_size(8 + sizeof(Ref)));
  std::size_t total = 0;
  for (const HistogramRow& each : rows) total += each.bytes;
  EXPECT_EQ(total, t.live_bytes());
}

}  // namespace
}  // namespace tessera::test
