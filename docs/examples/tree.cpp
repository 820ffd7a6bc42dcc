#include <cstdio>
#include <thread>

#include <tessera/runtime/heap.hpp>

using namespace tessera::literals;

struct Node {
  tessera::Field<Node> left, right;
  int value;
  using Traced = tessera::Fields<&Node::left, &Node::right>;
};

tessera::Ptr<Node> build(tessera::Mutator& m, int depth) {
  if (depth == 0) return m.make<Node>();
  const tessera::Local left{m, build(m, depth - 1)};  // a root, because the next call may collect
  const tessera::Local right{m, build(m, depth - 1)};
  return m.make<Node>(left, right, depth);
}

int count(tessera::Ptr<Node> node) { return node ? 1 + count(node->left) + count(node->right) : 0; }

int main() {
  tessera::Heap heap{{.size = 256_MiB, .region_size = 1_MiB}};
  tessera::Mutator m{heap};  // attaches this thread
  const tessera::Global tree{m, build(m, 16)};

  std::thread worker{[&] {
    tessera::Mutator own{heap};
    for (int i = 0; i < 100; ++i) tree->left = build(own, 14);  // runs the write barrier
  }};
  m.blocking([&] { worker.join(); });  // collections go ahead without this thread

  std::printf("%d nodes\n", count(tree));
}
// Prints: 98303 nodes
