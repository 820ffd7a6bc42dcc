#pragma once

#include <tessera/runtime/heap.hpp>

namespace tessera::workloads {

/// The binary tree that several workloads use as filling.
struct TreeNode {
  Field<TreeNode> left, right;
  std::uint32_t value;
  using Traced = Fields<&TreeNode::left, &TreeNode::right>;
};

Ptr<TreeNode> bottom_up(Mutator& m, unsigned depth, std::uint32_t value);
void top_down(Mutator& m, Ptr<TreeNode> node, unsigned depth, std::uint32_t value);
std::uint64_t digest(Ptr<TreeNode> node);

}  // namespace tessera::workloads
