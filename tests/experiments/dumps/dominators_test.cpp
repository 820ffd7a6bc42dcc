#include <numeric>

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/dominator_tree.hpp>
#include <rapidcheck.h>

#include <tessera/experiments/dumps/dominators.hpp>
#include <tessera/tests/support/fixtures.hpp>

namespace tessera::test {
namespace {

namespace dumps = experiments::dumps;
using Links = std::vector<std::pair<dumps::Vertex, dumps::Vertex>>;

dumps::HeapGraph graph_of(std::size_t size, Links links) {
  std::ranges::sort(links);
  dumps::HeapGraph graph{.first_edge = std::vector<std::size_t>(size + 1)};
  for (const auto& [from, to] : links) {
    ++graph.first_edge[from + 1];
    graph.edges.push_back({to});
  }
  std::partial_sum(graph.first_edge.begin(), graph.first_edge.end(), graph.first_edge.begin());
  return graph;
}

// Boost wants each vertex reachable, so each gets an edge from an earlier one.
TEST(Dominators, AreThoseThatBoostFinds) {
  EXPECT_TRUE(rc::check([](const std::vector<std::uint8_t>& parents,
                           const std::vector<std::pair<std::uint8_t, std::uint8_t>>& others) {
    const auto size = static_cast<dumps::Vertex>(parents.size() + 1);
    Links links;
    for (const auto& [from, to] : others) links.emplace_back(from % size, to % size);
    for (dumps::Vertex to = 1; to < size; ++to)
      links.emplace_back(to - 1 - parents[to - 1] % std::min(to, 4U), to);
    const boost::adjacency_list<boost::vecS, boost::vecS, boost::bidirectionalS> theirs{
        links.begin(), links.end(), size};
    std::vector<std::size_t> expected(size, dumps::kNoVertex);
    lengauer_tarjan_dominator_tree(
        theirs, 0, make_iterator_property_map(expected.begin(), get(boost::vertex_index, theirs)));
    RC_ASSERT(std::ranges::equal(immediate_dominators(graph_of(size, links)), expected));
  }));
}

// It would overflow the stack of a recursive search, and take a simpler algorithm quadratic time.
TEST(Dominators, OfALongListThatIsHeldAtBothEnds) {
  constexpr dumps::Vertex kLength = scaled(500'000, 50'000);
  Links links{{0, 1}, {0, kLength}};
  for (dumps::Vertex at = 1; at < kLength; ++at)
    links.insert(links.end(), {{at, at + 1}, {at + 1, at}});
  links.emplace_back(kLength + 1, 5);
  const std::vector<dumps::Vertex> dominators = immediate_dominators(graph_of(kLength + 2, links));
  EXPECT_EQ(std::ranges::count(dominators, dumps::kRoots), kLength);
  EXPECT_EQ(dominators.back(), dumps::kNoVertex);
}

}  // namespace
}  // namespace tessera::test
