#include <list>

#include <tessera/tests/support/life_cycle.hpp>

namespace tessera::test {

TESSERA_RUN_RULES(Rule);

Ptr<Mortal> new_mortal(Mutator& m, Ptr<Object> held, Mortal::Action action) {
  static std::mutex mutex;
  static std::list<Mortal::Action> actions;  // they outlive every heap
  std::unique_lock lock{mutex};
  const Mortal::Action* const kept = &actions.emplace_back(std::move(action));
  lock.unlock();
  return m.make<Mortal>(held, kept);
}

Mortal::Action Gate::action() const {
  return [state = state_](Mutator& m, Ptr<Mortal>) {
    state->has_arrived = true;
    sleep_until(m, "the test to open the gate", [&] { return state->is_open.load(); });
  };
}

void Gate::await_arrival(Mutator& m) const {
  sleep_until(m, "the finalizer thread to reach the gate",
              [&] { return state_->has_arrived.load(); });
}

void Gate::open() const { state_->is_open = true; }

void Rule::collect() {
  if (GetParam().collection == Collection::concurrent) return t.run_cycle_on_everything();
  m.collect(GetParam().collection);
}

void Rule::collect_whole_heap() {
  collect();
  if (GetParam().collection == Collection::young) m.collect(Collection::concurrent);
}

void Rule::collect_and_finalize() {
  collect();
  await_finalizers(m);
}

std::vector<RuleSetting> rule_settings(Tier tier) {
  std::vector<RuleSetting> all;
  for (const Setting& setting : settings(tier, &Properties::traces)) {
    const Properties& collector = setting.collector;
    if (collector.is_generational || collector.counts_references)
      all.push_back({setting, Collection::young});
    if (collector.marks_concurrently) all.push_back({setting, Collection::concurrent});
    all.push_back({setting, Collection::full});
  }
  return all;
}

std::string rule_setting_name(const testing::TestParamInfo<RuleSetting>& info) {
  const Collection collection = info.param.collection;
  const char* const kind = collection == Collection::young  ? "_young"
                           : collection == Collection::full ? "_full"
                                                            : "_concurrent";
  return setting_name({info.param.setting, info.index}) + kind;
}

void promote_targets(TestHeap& t, std::initializer_list<Ptr<Weak<Node>>> references) {
  std::vector<Global<Node>> targets;
  for (const Ptr<Weak<Node>> reference : references) targets.emplace_back(t.m, reference->get());
  t.m.collect();
}

Ptr<Class> define_plugin(Mutator& m, std::string_view loader_name) {
  const Ptr loader = new_loader(m, loader_name);
  return define_class(m, loader,
                      {.name = "Plugin",
                       .reference_fields = {"link"},
                       .number_fields = {"number"},
                       .static_references = {"slot"},
                       .constants = {{ClassDefinition::Constant::Kind::string, "a constant"}}});
}

}  // namespace tessera::test
