#include <tessera/workloads/tree.hpp>

namespace tessera::workloads {

Ptr<TreeNode> bottom_up(Mutator& m, unsigned depth, std::uint32_t value) {
  if (depth == 0) return m.make<TreeNode>(nullptr, nullptr, value);
  const Local left{m, bottom_up(m, depth - 1, value + 1)};
  const Ptr right = bottom_up(m, depth - 1, value + 2);
  return m.make<TreeNode>(left, right, value);
}

void top_down(Mutator& m, Ptr<TreeNode> node, unsigned depth, std::uint32_t value) {
  node->value = value;
  if (depth == 0) return;
  const Local parent{m, node};
  parent->left = m.make<TreeNode>();
  parent->right = m.make<TreeNode>();
  top_down(m, parent->left, depth - 1, value + 1);
  top_down(m, parent->right, depth - 1, value + 2);
}

std::uint64_t digest(Ptr<TreeNode> node) {
  return node ? node->value + 3 * digest(node->left) + 5 * digest(node->right) : 0;
}

}  // namespace tessera::workloads
