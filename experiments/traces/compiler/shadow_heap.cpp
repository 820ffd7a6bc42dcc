#include <tessera/experiments/traces/compiler/shadow_heap.hpp>
#include <tessera/experiments/traces/format/graph_checksum.hpp>

namespace tessera::traces {

Node ShadowHeap::add(std::uint32_t type, std::uint32_t length) {
  if (free_.empty()) {
    if (objects_.size() >> 32 != 0) throw std::length_error{"too many objects are alive"};
    free_.push_back(static_cast<Node>(objects_.size()));
    objects_.emplace_back();
  }
  const Node node = free_.back();
  free_.pop_back();
  const std::uint32_t slots =
      types_[type].form == Form::reference_array ? length : types_[type].slots;
  objects_[node] = {type, length, std::vector<ShadowSlot>(slots)};
  return node;
}

void ShadowHeap::set_target(Node reference, Node target) {
  const ObjectType& type = type_of(reference);
  if (type.form == Form::soft || type.name == "java.lang.ref.Finalizer")
    kept_targets_[reference] = target;
}

ShadowHeap::Survivors ShadowHeap::collect(std::span<const Node> roots) {
  std::vector<bool> is_marked(objects_.size());
  is_marked.front() = true;
  std::vector<Node> queue;
  const auto mark = [&](Node node) {
    if (is_marked[node]) return;
    is_marked[node] = true;
    queue.push_back(node);
  };
  for (const Node root : roots) mark(root);
  Survivors survivors{std::vector<std::uint64_t>(types_.size())};
  breadth_first(queue, [&](Node node, const ShadowObject& object) {
    const ObjectType& type = types_[object.type];
    ++survivors.by_type[object.type];
    survivors.bytes += type.bytes(object.length);
    survivors.objects_and_slots += 1 + object.slots.size();
    for (const ShadowSlot& slot : object.slots) mark(slot.target);
    if (type.is_reference() && kept_targets_.contains(node)) mark(kept_targets_[node]);
  });

  std::erase_if(kept_targets_, [&](const auto& entry) { return !is_marked[entry.first]; });
  free_.clear();
  for (auto node = static_cast<Node>(objects_.size()); node-- != 0;) {
    if (is_marked[node]) continue;
    objects_[node] = {};
    free_.push_back(node);
  }
  return survivors;
}

std::uint64_t ShadowHeap::checksum(std::span<const Node> roots) const {
  GraphChecksum sum;
  for (const Node root : roots) sum.add_edge(root);
  while (const auto node = sum.next()) {
    const ShadowObject& object = objects_[*node];
    sum.add(object.type);
    sum.add(object.length);
    for (const ShadowSlot& slot : object.slots) sum.add_edge(slot.target);
  }
  return sum.value();
}

}  // namespace tessera::traces
