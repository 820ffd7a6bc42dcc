#pragma once

#include <tessera/tests/support/fixtures.hpp>

namespace tessera::test {

/// An object whose finalizer is whatever a test gives it.
struct Mortal {
  using Action = std::function<void(Mutator&, Ptr<Mortal>)>;

  Field<Object> held;
  const Action* action;
  using Traced = Fields<&Mortal::held>;

  static void finalize(Mutator& m, Ptr<Mortal> self) { (*self->action)(m, self); }
};

Ptr<Mortal> new_mortal(Mutator& m, Ptr<Object> held, Mortal::Action action);

/// Keeps the finalizer thread inside a finalizer, and safe, until it is opened or destroyed.
class Gate {
 public:
  Gate() = default;
  ~Gate() { open(); }
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;

  Mortal::Action action() const;
  void await_arrival(Mutator& m) const;
  void open() const;

 private:
  struct State {
    std::atomic<bool> has_arrived = false;
    std::atomic<bool> is_open = false;
  };

  std::shared_ptr<State> state_ = std::make_shared<State>();
};

struct RuleSetting {
  Setting setting;
  Collection collection;
};

/// The rules of docs/life-cycle.md, on each collector and under each kind of collection that it
/// has.
class Rule : public testing::TestWithParam<RuleSetting> {
 protected:
  /// By default a soft reference is kept for hours, so that none goes because the machine is slow.
  explicit Rule(HeapOptions options = {.soft_ms_per_mib = 3'600'000})
      : t{GetParam().setting, 8_MiB, std::move(options)} {}

  /// A collection of the kind under test. It covers what the test has made, except classes and the
  /// targets of soft references.
  void collect();

  /// One of the kind under test, then one that does cover those if that did not.
  void collect_whole_heap();
  void collect_and_finalize();

  /// Whether an object is still there after collections, seen through something that is no root.
  template <class MakeAndRoot>
  void expect_kept_only_until(MakeAndRoot make_and_root, const std::function<void()>& unroot) {
    const WeakHandle<Node> watched{m, make_and_root()};
    collect_whole_heap();
    ASSERT_TRUE(is_list(watched.get(), 3));
    unroot();
    collect_whole_heap();
    EXPECT_FALSE(watched.get());
  }

  TestHeap t;
  Mutator& m = t.m;
};

std::vector<RuleSetting> rule_settings(Tier tier);
std::string rule_setting_name(const testing::TestParamInfo<RuleSetting>& info);

#define TESSERA_RUN_RULES(Suite)                                                                  \
  GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Suite);                                           \
  INSTANTIATE_TEST_SUITE_P(Conformance, Suite, testing::ValuesIn(rule_settings(Tier::quick)),     \
                           rule_setting_name);                                                    \
  INSTANTIATE_TEST_SUITE_P(Exhaustive, Suite, testing::ValuesIn(rule_settings(Tier::exhaustive)), \
                           rule_setting_name)

/// A loader with one class, which has the static "slot" and the constant "a constant".
/// Makes the references' targets old, so that a cycle and not the pause that starts it decides.
void promote_targets(TestHeap& t, std::initializer_list<Ptr<Weak<Node>>> references);

Ptr<Class> define_plugin(Mutator& m, std::string_view loader_name = "plugin");

}  // namespace tessera::test
