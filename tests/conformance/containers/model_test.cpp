// Random programs on our containers and on the standard's, with collections among their steps and a
// young generation so small that most allocations bring one too.

#include <deque>
#include <unordered_map>

#include <rapidcheck.h>

#include <tessera/runtime/containers.hpp>
#include <tessera/tests/support/fixtures.hpp>

namespace tessera::test {
namespace {

/// What to do, and two numbers to do it with.
using Order = std::array<std::uint16_t, 3>;

/// Runs the orders of each random program on a new `Pair`, which has a container and its model.
template <class Pair>
void check_programs(const Setting& setting) {
  const auto orders = rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<Order>());
  const auto programs =
      rc::gen::scale(scaled(2, 1), rc::gen::container<std::vector<Order>>(orders));
  TestHeap t{
      setting, (setting.collector.traces ? 64 : 512) * setting.region_size, {.young_size = 8_KiB}};
  EXPECT_TRUE(rc::check([&] {
    Pair pair{t.m};
    for (const auto [action, a, b] : *programs) {
      if (action % 16 != 0) {
        pair.apply(action / 16U, a, b);
        continue;
      }
      t.m.collect(std::array{Collection::young, Collection::young, Collection::start_marking,
                             Collection::full}
                      .at(a % 4));
      pair.compare();
    }
    pair.compare();
  }));
}

std::vector<std::uint64_t> values_in(const auto& nodes) {
  std::vector<std::uint64_t> values;
  for (const auto& node : nodes) values.push_back(node ? node->value : 0);
  return values;
}

struct VectorPair {
  void apply(unsigned action, std::uint64_t a, std::size_t b) {
    const auto place = static_cast<std::ptrdiff_t>(b % (model.size() + 1));
    const auto count =
        static_cast<std::ptrdiff_t>(a % 4 % (model.size() + 1 - b % (model.size() + 1)));
    switch (action % 12) {
      case 0:
        RC_ASSERT((*own.insert(m, own.begin() + place, new_node(m, a)))->value == a);
        model.insert(model.begin() + place, a);
        return;
      case 1:
        own.erase(m, own.begin() + place, own.begin() + place + count);
        model.erase(model.begin() + place, model.begin() + place + count);
        return;
      case 2:
        own.resize(m, b % 40);
        return model.resize(b % 40);
      case 3:
        return a % 2 == 0 ? own.reserve(m, b % 3000) : own.shrink_to_fit(m);
      case 4:
        RC_ASSERT(own.erase_if(m, [](Ptr<Node> node) { return !node || node->value % 3 == 0; }) ==
                  std::erase_if(model, [](std::uint64_t value) { return value % 3 == 0; }));
        return;
      case 5:
        sort(m, own,
             [](Ptr<Node> x, Ptr<Node> y) { return (x ? x->value : 0) < (y ? y->value : 0); });
        return std::sort(model.begin(), model.end());
      case 6:
        if (model.empty()) return own.clear();
        own.pop_back();
        return model.pop_back();
      default:
        own.push_back(m, new_node(m, a));
        return model.push_back(a);
    }
  }

  void compare() const { RC_ASSERT(values_in(own) == model); }

  Mutator& m;
  Local<Vector<Field<Node>>> own{m, m.make<Vector<Field<Node>>>()};
  std::vector<std::uint64_t> model{};
};

struct DequePair {
  void apply(unsigned action, std::uint64_t a, std::size_t b) {
    action = model.empty() ? action % 2 : action % 8;
    if (action == 2) {
      own.pop_back();
      model.pop_back();
    } else if (action == 3) {
      own.pop_front();
      model.pop_front();
    } else if (action == 4) {
      own.at(b % model.size()) = new_node(m, a);
      model[b % model.size()] = a;
    } else if (action == 5) {
      own.shrink_to_fit(m);
    } else if (action % 2 == 0) {
      own.push_back(m, new_node(m, a));
      model.push_back(a);
    } else {
      own.push_front(m, new_node(m, a));
      model.push_front(a);
    }
  }

  void compare() const { RC_ASSERT(std::ranges::equal(values_in(own), model)); }

  Mutator& m;
  Local<Deque<Field<Node>>> own{m, m.make<Deque<Field<Node>>>()};
  std::deque<std::uint64_t> model{};
};

/// It has three values, so that chains are long.
struct PoorHash {
  std::size_t operator()(unsigned key) const { return key % 3; }
};

/// The same entries by their text, by their number and by the identity of a node.
struct MapPair {
  using ByText = HashMap<Field<String>, Field<Node>>;
  using ByNumber = HashMap<unsigned, std::uint64_t, PoorHash>;
  using ByIdentity = IdentitySet<Field<Node>>;

  void apply(unsigned action, std::uint64_t value, unsigned number) {
    const unsigned key = number % 48;
    const std::string text = std::to_string(key);
    RC_ASSERT(by_text.contains(text) == model.contains(key));
    if (action % 4 < 2 && model.contains(key)) RC_ASSERT(nodes.erase(by_text.at(text)) == 1U);
    if (action % 4 == 0) {
      RC_ASSERT(by_text.erase(new_string(m, text)) == model.count(key));
      RC_ASSERT(by_number.erase(key) == model.erase(key));
    } else if (action % 4 == 1) {
      RC_ASSERT(by_text.insert_or_assign(m, text, new_node(m, value)).second ==
                !model.contains(key));
      RC_ASSERT(by_number.insert_or_assign(m, key, value).second ==
                model.insert_or_assign(key, value).second);
      RC_ASSERT(nodes.insert(m, by_text.at(text)).second);
    } else if (action % 64 == 2) {
      erase_odd_values();
    } else {
      const Local node{m, new_node(m, value)};
      const auto [entry, is_new] = by_text.try_emplace(m, new_string(m, text), node);
      RC_ASSERT(nodes.insert(m, entry->second).second == is_new);
      RC_ASSERT(by_number.try_emplace(m, key, value).second == is_new);
      RC_ASSERT(model.try_emplace(key, value).second == is_new);
    }
  }

  void erase_odd_values() {
    const std::size_t erased =
        std::erase_if(model, [](const auto& entry) { return entry.second % 2 != 0; });
    RC_ASSERT(by_text.erase_if(m, [](const auto& entry) { return entry.second->value % 2 != 0; }) ==
              erased);
    RC_ASSERT(by_number.erase_if(m, [](const auto& entry) { return entry.second % 2 != 0; }) ==
              erased);
    RC_ASSERT(nodes.erase_if(m, [](Ptr<Node> node) { return node->value % 2 != 0; }) == erased);
  }

  void compare() const {
    RC_ASSERT(by_text.size() == model.size() && by_number.size() == model.size() &&
              nodes.size() == model.size());
    for (const auto& [key, value] : by_number) RC_ASSERT(model.at(key) == value);
    for (const auto& [key, node] : by_text) {
      const Local copy{m, substr(m, key, 0)};
      RC_ASSERT(by_text.find(copy)->second->value ==
                model.at(static_cast<unsigned>(std::stoul(to_string(key)))));
      RC_ASSERT(nodes.contains(node));
    }
    for (const auto& [key, value] : model) RC_ASSERT(by_number.at(key) == value);
  }

  Mutator& m;
  Local<ByText> by_text{m, m.make<ByText>()};
  Local<ByNumber> by_number{m, m.make<ByNumber>()};
  Local<ByIdentity> nodes{m, m.make<ByIdentity>()};
  std::unordered_map<unsigned, std::uint64_t> model{};
};

TEST_P(Reclaiming, AVectorMatchesTheStandards) { check_programs<VectorPair>(GetParam()); }
TEST_P(Reclaiming, ADequeMatchesTheStandards) { check_programs<DequePair>(GetParam()); }
TEST_P(Reclaiming, MapsAndSetsMatchTheStandards) { check_programs<MapPair>(GetParam()); }

}  // namespace
}  // namespace tessera::test
