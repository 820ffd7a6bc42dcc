#include <fmt/format.h>

#include <tessera/runtime/c/c_thread.hpp>
#include <tessera/tests/support/command.hpp>
#include <tessera/tests/support/fixtures.hpp>

namespace tessera::test {
namespace {

static_assert(!std::is_copy_constructible_v<Field<Node>>);
static_assert(!std::is_move_constructible_v<Local<Node>>);
static_assert(std::is_nothrow_move_constructible_v<Global<Node>>);
static_assert(!std::is_convertible_v<Ptr<Node>, Ptr<Bytes>>);
static_assert(!std::is_convertible_v<Ptr<Object>, Ptr<Node>>);
static_assert(kChecked || sizeof(Ptr<Node>) == sizeof(Word));

template <class T>
concept FitsOnNativeHeap = requires(Mutator& m) { new T{m}; };
static_assert(!FitsOnNativeHeap<Local<Node>> && FitsOnNativeHeap<Global<Node>>);

template <class Value>
concept CanBeExchanged = requires(Field<Node>& field) { field.exchange(std::declval<Value>()); };
static_assert(CanBeExchanged<Ptr<Node>&> && !CanBeExchanged<Ptr<Node>>);

#if !TESSERA_SANITIZED
TEST(Misuse, WhatCanBeRefusedAtCompileTimeIsWithItsReason) {
  const std::string file = TESSERA_SOURCE_DIR "/tests/runtime/mutators/refused_programs.inc";
  const auto compile = [&](const char* flag) {
    return shell(fmt::format("'{}' -std=c++20 -fsyntax-only -I'{}/include' {} -x c++ '{}'",
                             TESSERA_CXX, TESSERA_BINARY_DIR, flag, file));
  };
  EXPECT_EQ(compile("").err, "");
  const std::string errors = compile("-DMISUSE -fno-diagnostics-show-caret").err;
  constexpr std::string_view kMark = "  // refused: ";
  std::ifstream source{file};
  std::size_t cases = 0;
  for (std::string line; std::getline(source, line);) {
    if (!line.starts_with(kMark)) continue;
    EXPECT_THAT(errors, HasSubstr(line.substr(kMark.size())));
    ++cases;
  }
  EXPECT_GT(cases, 5U);
}
#endif

class MisuseDeathTest : public testing::Test {
 protected:
  Heap heap{{.size = 8_MiB}};
  Mutator m{heap};
};

TEST_F(MisuseDeathTest, TwoRunningMutatorsOnOneThread) {
  EXPECT_DEATH(Mutator{heap}, "already has a running Mutator");
}

TEST_F(MisuseDeathTest, TheIteratorOfAPtrThatEndsBeforeANewerLocal) {
  const Local array{m, m.make_array<Field<Node>>(1)};
  EXPECT_DEATH(Local<Node> first(m, *array.get().begin()), "put the container in a Local");
}

TEST_F(MisuseDeathTest, AGlobalThatOutlivesItsHeap) {
  const auto outlive = [] {
    Global<Node> root;
    Heap other{{.size = 8_MiB}};
    Mutator visitor{other};
    root = Global<Node>{visitor};
  };
  EXPECT_DEATH(m.blocking(outlive), "destroyed before 1 of its Globals");
}

#if TESSERA_CHECKED

/// The message, followed by a trace that has this file and a line.
std::string here(const std::string& message) { return message + ".*misuse_test.cpp:[0-9]+"; }

struct Forgetful {
  Field<Node> listed, forgotten;
  using Traced = Fields<&Forgetful::listed>;
};

TEST_F(MisuseDeathTest, AStalePtrIsCaughtThoughNothingWasCollected) {
  const Ptr node = new_node(m, 1);
  m.poll();
  EXPECT_DEATH(node->value = 2, here("stale Ptr"));
}

TEST_F(MisuseDeathTest, AnArgumentThatAnotherMayMove) {
  const Local node{m, new_node(m, 1)};
  EXPECT_DEATH(m.make<Node>(node, new_node(m, 2), node->value),
               here("an argument lies in the heap"));
}

TEST_F(MisuseDeathTest, AFieldMissingFromTraced) {
  EXPECT_DEATH(m.make<Forgetful>(), here("Field at offset [48] of .*Forgetful"));
}

TEST_F(MisuseDeathTest, AFieldOutsideTheHeap) {
  EXPECT_DEATH(std::make_unique<Node>(), "outside a managed object");
}

TEST_F(MisuseDeathTest, ALocalOnTheWrongThread) {
  const Local node{m, new_node(m, 1)};
  EXPECT_DEATH(on_threads(heap, m, 1, [&](Mutator&, unsigned) { node->value = 2; }),
               here("wrong thread"));
}

TEST_F(MisuseDeathTest, TheHeapInsideBlocking) {
  const Global node{m, new_node(m, 1)};
  EXPECT_DEATH(m.blocking([&] { node->value = 2; }), here("inside `blocking`"));
}

TEST_F(MisuseDeathTest, AStoreAcrossHeaps) {
  const Global node{m, new_node(m, 1)};
  const Ref foreign = node.ref();
  const auto store = [&] {
    Heap other{{.size = 8_MiB}};
    Mutator visitor{other};
    const Ptr holder = new_node(visitor, 2);
    holder->next = Ptr<Node>::from_ref(foreign);
  };
  EXPECT_DEATH(m.blocking(store), here("from one heap to another"));
}

struct HoldsAPtr {
  Ptr<Node> untraced;
  const int constant = 0;  // which leaves the type no assignment for the compiler to judge by
  using Traced = Fields<>;
};

TEST_F(MisuseDeathTest, APtrWhereAFieldBelongs) {
  const Local holder{m, m.make<HoldsAPtr>()};
  holder->untraced = new_node(m, 1);
  EXPECT_DEATH(holder->untraced->value = 2, here("a Ptr is a member of a managed object"));
}

TEST_F(MisuseDeathTest, AFieldMissingFromTheTracedOfAnElement) {
  EXPECT_DEATH(m.make_array<Forgetful>(3), here("Field at offset [48] of .*Forgetful"));
}

TEST_F(MisuseDeathTest, ALoopOverAnArrayThatMayMoveThoughNothingWasCollected) {
  const Local array{m, m.make_array<Field<Node>>(1)};
  EXPECT_DEATH(for (auto& slot : *array) slot = m.make<Node>(), here("stale iterator"));
  const Pin pin{m, array};
  for (auto& slot : *pin.address()) slot = m.make<Node>();
  EXPECT_TRUE(array[0]);
}

TEST_F(MisuseDeathTest, AReferenceToAFieldOfAnObjectThatHasMoved) {
  const Local node{m, new_node(m, 1)};
  Field<Node>& next = node->next;
  m.collect(Collection::young);
  make_garbage(m, 64_KiB);
  EXPECT_DEATH(next = node, here("stale slot"));
  EXPECT_DEATH(next.get(), here("stale slot"));
}

TEST_F(MisuseDeathTest, AStoreThroughAReferenceToPlainDataThatHasMoved) {
  const auto store = [&](Collection collection) {
    Heap other{{.size = 8_MiB}};
    Mutator own{other};
    make_garbage(own, collection == Collection::full ? other.options().region_size : 0);
    const Local node{own, new_node(own, 1)};
    std::uint64_t& value = node->value;
    own.collect(collection);
    new_node(own, 2);
    value = 3;
  };
  for (const Collection collection : {Collection::young, Collection::full})
    EXPECT_DEATH(m.blocking([&] { store(collection); }), "was written after its object had moved");
}

TEST_F(MisuseDeathTest, AFieldThatWasMovedOutOfTheHeap) {
  const Local node{m, m.make<Node>(new_node(m, 1))};
  const Field<Node> outside = std::move(node->next);
  EXPECT_EQ(outside->value, 1U);
  m.poll();
  EXPECT_DEATH(outside.get(), here("moved out of the heap"));
}

TEST_F(MisuseDeathTest, AStaleReferenceInC) {
  CThread thread{m};
  const Local holder{m, m.make<Wrapper>(new_node(m, 1))};
  const auto stale = static_cast<tessera_ref>(holder->held.ref());
  m.collect(Collection::young);
  make_garbage(m, 64_KiB);
  auto* const slot =
      static_cast<tessera_ref*>(tessera_address(static_cast<tessera_ref>(holder.ref())));
  EXPECT_DEATH(tessera_address(stale), here("stale tessera_ref"));
  EXPECT_DEATH(tessera_store(slot, stale), here("stale tessera_ref"));
  EXPECT_DEATH(tessera_push_root(&thread, stale), here("stale tessera_ref"));
  EXPECT_DEATH(tessera_clone(&thread, stale), here("stale tessera_ref"));
}

TEST_F(MisuseDeathTest, APtrThatCrossesThreads) {
  const Ptr node = new_node(m, 1);
  EXPECT_DEATH(on_threads(heap, m, 1, [&](Mutator&, unsigned) { node->value = 2; }),
               here("another thread"));
}

TEST_F(MisuseDeathTest, AWrongCastOrIndex) {
  const Ptr bytes = m.make_array<std::uint8_t>(3);
  EXPECT_DEATH(bytes.cast<Node>(), here("was cast to tessera::test::Node"));
  EXPECT_DEATH(bytes[3] = 1, here("index 3 is outside an array of 3"));
}

#endif

}  // namespace
}  // namespace tessera::test
