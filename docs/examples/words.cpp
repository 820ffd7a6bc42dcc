// Counts words, and lists them by their counts.

#include <iostream>
#include <sstream>

#include <tessera/runtime/containers.hpp>

using namespace tessera;

int main() {
  Heap heap;
  Mutator m{heap};
  const Local counts{m, m.make<HashMap<Field<String>, int>>()};
  std::istringstream text{"to be or not to be that is to ask"};
  for (std::string word; text >> word;) ++counts.try_emplace(m, word).first->second;

  const Local lines{m, m.make<Vector<Field<String>>>()};
  for (const auto [word, count] : counts) {
    if (count > 1) lines.push_back(m, format(m, "{} times {}", count, word));
  }
  sort(m, lines, [](Ptr<String> a, Ptr<String> b) { return a.view() < b.view(); });
  std::cout << join(m, lines, ", ") << '\n';
}
// Prints: 2 times be, 3 times to
