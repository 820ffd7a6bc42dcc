#include <unordered_map>
#include <unordered_set>

#include <tessera/tests/conformance/graph_model.hpp>

namespace tessera::test {
namespace {

struct Record {
  Field<Object> first;
  std::uint64_t stamp;
  Field<Object> second;
  using Traced = Fields<&Record::first, &Record::second>;
};

using Objects = ReferenceArray<Object>;
using Records = Array<Record>;

/// Data in an array of records that would be a reference to the record's own array, if a collector
/// took it for one.
std::uint64_t decoy_for(Ptr<Records> array) {
  const auto ref = static_cast<std::uint64_t>(array.ref());
  return kReferenceBits == 32 ? ref << 32 | ref : ref;
}

}  // namespace

GraphModel::GraphModel(Mutator& m) : m_{m} {
  for (std::size_t i = 0; i <= kRoots; ++i) roots_.push_back({Global<Object>{m}});
}

void GraphModel::new_record(std::size_t root) {
  const Root& previous = root_at(root);
  const std::uint64_t stamp = twins_.size();
  set_root(root, m_.make<Record>(previous.managed, stamp),
           {Kind::record, stamp, record_size(sizeof(Record)), {previous.twin, 0}});
}

void GraphModel::new_array(std::size_t root, std::size_t length) {
  set_root(root, m_.make_array<Field<Object>>(length),
           {Kind::array, 0, Objects::size_for(length), std::vector<Id>(length)});
}

void GraphModel::new_records(std::size_t root, std::size_t bytes) {
  const std::size_t length = bytes / sizeof(Record);
  const Ptr array = m_.make_array<Record>(length);
  for (Record& record : array) record.stamp = decoy_for(array);
  set_root(
      root, array,
      {Kind::records, decoy_for(array), Records::size_for(length), std::vector<Id>(2 * length)});
}

void GraphModel::new_data(std::size_t root, std::size_t length) {
  const std::uint64_t stamp = twins_.size() % 256;
  const Ptr bytes = m_.make_array<std::uint8_t>(length);
  std::ranges::fill(*bytes, stamp);
  set_root(root, bytes, {Kind::data, stamp, Bytes::size_for(length), {}});
}

void GraphModel::clone(std::size_t root, std::size_t from) {
  const Root& original = root_at(from);
  if (original.twin != 0) set_root(root, m_.clone(original.managed), twins_[original.twin]);
}

void GraphModel::drop(std::size_t root) {
  root_at(root).managed = nullptr;
  root_at(root).twin = 0;
}

void GraphModel::load(std::size_t root, std::size_t holder, std::size_t index) {
  const std::vector<Id>& slots = twins_[root_at(holder).twin].slots;
  if (slots.empty()) return;
  root_at(root).managed = field(root_at(holder).managed, index % slots.size());
  root_at(root).twin = slots[index % slots.size()];
}

void GraphModel::store(std::size_t holder, std::size_t index, std::size_t value) {
  std::vector<Id>& slots = twins_[root_at(holder).twin].slots;
  if (slots.empty()) return;
  field(root_at(holder).managed, index % slots.size()) = root_at(value).managed;
  slots[index % slots.size()] = root_at(value).twin;
}

void GraphModel::exchange(std::size_t holder, std::size_t index, std::size_t root) {
  std::vector<Id>& slots = twins_[root_at(holder).twin].slots;
  if (slots.empty()) return;
  Root& other = root_at(root);
  other.managed = field(root_at(holder).managed, index % slots.size()).exchange(other.managed);
  std::swap(slots[index % slots.size()], other.twin);
}

void GraphModel::fill(std::size_t array, std::size_t index, std::size_t value) {
  Twin& twin = twins_[root_at(array).twin];
  if (twin.kind != Kind::array) return;
  index %= twin.slots.size() + 1;
  const std::size_t count = std::min<std::size_t>(twin.slots.size() - index, 40);
  m_.fill(root_at(array).managed.cast<Objects>(), index, count, root_at(value).managed);
  std::fill_n(twin.slots.data() + index, count, root_at(value).twin);
}

void GraphModel::copy(std::size_t to, std::size_t from, std::size_t index) {
  Twin& target = twins_[root_at(to).twin];
  const Twin source = twins_[root_at(from).twin];
  if (target.kind == Kind::records && root_at(to).twin == root_at(from).twin) {
    const Local array{m_, root_at(to).managed.cast<Records>()};
    const std::size_t shift = index / 2 % (array.size() + 1);
    const auto [to_index, from_index] =
        index % 2 == 0 ? std::pair{shift, 0UL} : std::pair{0UL, shift};
    m_.copy(array, to_index, array, from_index, array.size() - shift);
    std::copy_n(source.slots.data() + 2 * from_index, 2 * (array.size() - shift),
                target.slots.data() + 2 * to_index);
  }
  if (target.kind != Kind::array || source.kind != Kind::array) return;
  index %= target.slots.size() + 1;
  const std::size_t count = std::min(target.slots.size() - index, source.slots.size());
  m_.copy(root_at(to).managed.cast<Objects>(), index, root_at(from).managed.cast<Objects>(), 0,
          count);
  std::copy_n(source.slots.data(), count, target.slots.data() + index);
}

void GraphModel::hash(std::size_t root) {
  if (root_at(root).twin != 0)
    twins_[root_at(root).twin].hash = identity_hash(root_at(root).managed);
}

void GraphModel::pin(std::size_t root) {
  pin_.emplace(m_, Ptr<std::byte>::from_ref(root_at(root).managed.ref()));
  roots_.back().managed = root_at(root).managed;
  roots_.back().twin = root_at(root).twin;
}

void GraphModel::watch_weakly(std::size_t root) {
  weak_.emplace_back(Global{m_, m_.make<Weak<Object>>(root_at(root).managed)}, root_at(root).twin);
}

bool GraphModel::dead_are_cleared() const {
  const std::vector<bool> is_alive = reachable();
  return std::ranges::all_of(
      weak_, [&](const auto& weak) { return is_alive[weak.second] || !weak.first->get(); });
}

bool GraphModel::matches() const {
  if (roots_.back().managed &&
      address_of(pin_->address()) != target_of(roots_.back().managed.ref()))
    return false;
  std::unordered_map<Id, Ref> object_of{{0, Ref::null}};
  std::unordered_set<Ref> seen{Ref::null};
  std::vector<Id> pending;
  const auto pair_up = [&](Id id, Ptr<Object> object) {
    const auto [entry, is_new] = object_of.try_emplace(id, object.ref());
    if (!is_new) return entry->second == object.ref();
    pending.push_back(id);
    return seen.insert(object.ref()).second && has_contents(object, twins_[id]);
  };
  bool same = std::ranges::all_of(
      roots_, [&](const Root& root) { return pair_up(root.twin, root.managed); });
  while (same && !pending.empty()) {
    const Id id = pending.back();
    pending.pop_back();
    const auto holder = Ptr<Object>::from_ref(object_of[id]);
    const std::vector<Id>& slots = twins_[id].slots;
    for (std::size_t i = 0; same && i < slots.size(); ++i)
      same = pair_up(slots[i], field(holder, i));
  }
  return same && std::ranges::all_of(weak_, [&](const auto& weak) {
           const auto found = object_of.find(weak.second);
           return found == object_of.end() ||
                  weak.first->refers_to(Ptr<Object>::from_ref(found->second));
         });
}

std::vector<bool> GraphModel::reachable() const {
  std::vector<bool> seen(twins_.size());
  std::vector<Id> pending;
  pending.reserve(roots_.size());
  for (const Root& root : roots_) pending.push_back(root.twin);
  while (!pending.empty()) {
    const Id id = pending.back();
    pending.pop_back();
    if (seen[id]) continue;
    seen[id] = true;
    pending.insert(pending.end(), twins_[id].slots.begin(), twins_[id].slots.end());
  }
  return seen;
}

std::size_t GraphModel::reachable_bytes() const {
  const std::vector<bool> is_alive = reachable();
  std::size_t bytes = weak_.size() * record_size(sizeof(Weak<Object>));
  for (Id id = 0; id < twins_.size(); ++id) bytes += is_alive[id] ? twins_[id].bytes : 0;
  return bytes;
}

void GraphModel::set_root(std::size_t root, Ptr<Object> object, Twin twin) {
  root_at(root).managed = object;
  root_at(root).twin = twins_.size();
  twin.hash = 0;
  twins_.push_back(std::move(twin));
}

Field<Object>& GraphModel::field(Ptr<Object> holder, std::size_t index) {
  if (holder.is<Records>()) {
    Record& record = holder.cast<Records>()[index / 2];
    return index % 2 == 0 ? record.first : record.second;
  }
  if (!holder.is<Record>()) return holder.cast<Objects>()[index];
  return index == 0 ? holder.cast<Record>()->first : holder.cast<Record>()->second;
}

bool GraphModel::has_contents(Ptr<Object> object, const Twin& twin) {
  if (size_of(target_of(object.ref())) != twin.bytes) return false;
  if (twin.hash != 0 && identity_hash(object) != twin.hash) return false;
  if (twin.kind == Kind::record)
    return object.is<Record>() && object.cast<Record>()->stamp == twin.stamp;
  if (twin.kind == Kind::array)
    return object.is<Objects>() && object.cast<Objects>()->size() == twin.slots.size();
  if (twin.kind == Kind::records) {
    return object.is<Records>() &&
           std::ranges::all_of(*object.cast<Records>(),
                               [&](const Record& record) { return record.stamp == twin.stamp; });
  }
  return object.is<Bytes>() && std::ranges::all_of(*object.cast<Bytes>(), [&](std::uint8_t byte) {
           return byte == twin.stamp;
         });
}

}  // namespace tessera::test
