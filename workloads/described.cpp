#include <cmath>
#include <deque>

#include <fmt/format.h>

#include <tessera/workloads/described.hpp>

namespace tessera::workloads {
namespace {

constexpr unsigned kWeakReferences = 256;
constexpr std::size_t kBytesPerNode = 20;  // with its slot in the index

/// The part of the live data that never dies. Its number is its place in the index.
struct Node {
  Field<Node> link;
  std::uint32_t number;
  using Traced = Fields<&Node::link>;
};

using Words = Array<std::uint64_t>;
using Nodes = ReferenceArray<Node>;

struct Guard {
  Field<Object> guarded;
  using Traced = Fields<&Guard::guarded>;
  static void finalize(Mutator& /*m*/, Ptr<Guard> /*self*/) {}
};

double lasting_bytes(const Description& description) {
  auto bytes = static_cast<double>(description.live_size);
  for (const ObjectKind& kind : description.objects) bytes -= description.live_bytes_of(kind);
  return bytes;
}

/// An object with a lifetime takes a random slot of its kind's table, and ends the life of the one
/// that was there. So lifetimes are exponential, and the live data is level from the first step.
class Imitation final : public Shard {
 public:
  Imitation(Mutator& m, const Description& description, unsigned index, Rng rng)
      : description_{description},
        rng_{rng},
        node_count_{
            std::max(16U, static_cast<unsigned>(lasting_bytes(description) / 64 / kBytesPerNode))},
        nodes_{m, m.make_array<Field<Node>>(node_count_)},
        weak_{m, m.make_array<Field<Weak<Object>>>(kWeakReferences)} {
    for (unsigned i = 0; i < node_count_; ++i) nodes_[i] = m.make<Node>(nullptr, i);
    for (const ObjectKind& kind : description.objects) {
      share_limits_.push_back((share_limits_.empty() ? 0 : share_limits_.back()) + kind.share);
      const double each = description.live_bytes_of(kind) / kind.mean_size() / 64;
      const auto slots =
          static_cast<std::size_t>(std::ceil(each * (index + 1)) - std::ceil(each * index));
      tables_.emplace_back(m, m.make_array<Field<Object>>(slots));
      for (std::size_t slot = 0; slot < slots; ++slot) tables_.back()[slot] = make_object(m, kind);
    }
  }

  void step(Mutator& m, unsigned /*index*/) override {
    for (unsigned n = 0; n < description_.objects_per_step; ++n) {
      const auto kind = static_cast<std::size_t>(
          std::ranges::lower_bound(share_limits_, fraction() * share_limits_.back()) -
          share_limits_.begin());
      Ptr object = make_object(m, description_.objects[kind]);
      if (const auto slots = static_cast<unsigned>(tables_[kind]->size()); slots != 0) {
        const unsigned slot = rng_.below(slots);
        const Ptr<Object> dying = tables_[kind][slot];
        tables_[kind][slot] = object;
        object = dying;
      }
      sum_ = sum_ * 31 + digest(object);
      for (stores_owed_ += description_.store_rate; stores_owed_ >= 1; --stores_owed_) {
        const unsigned target = rng_.below(node_count_);
        nodes_[rng_.below(node_count_)]->link = nodes_[target];
      }
    }
  }

  std::uint64_t checksum(Mutator& m) override {
    std::uint64_t total = sum_;
    for (unsigned i = 0; i < node_count_; ++i) {
      require(nodes_[i]->number == i, "a lasting object is damaged");
      total = total * 31 + (nodes_[i]->link ? nodes_[i]->link->number : 0);
      m.poll();
    }
    for (const auto& table : tables_) {
      for (std::size_t slot = 0; slot < table->size(); ++slot) {
        total = total * 31 + digest(table[slot]);
        m.poll();
      }
    }
    return total;
  }

 private:
  double fraction() { return static_cast<double>(rng_.next() >> 11) * 0x1p-53; }
  bool happens(double share) { return share != 0 && fraction() < share; }

  Ptr<Object> make_object(Mutator& m, const ObjectKind& kind) {
    const std::size_t size =
        kind.smallest + rng_.below(static_cast<unsigned>(kind.largest - kind.smallest + 1));
    // An array's header and length are part of its size.
    const Local<Object> object{m, kind.holds_references
                                      ? make_references(m, (size - 8) / 4)
                                      : make_words(m, std::max(size / 8, 3UL) - 2)};
    if (happens(description_.reference_share)) {
      const unsigned slot = next_weak_++ % kWeakReferences;
      if (const Ptr target = weak_[slot] ? weak_[slot]->get() : nullptr) digest(target);
      weak_[slot] = m.make<Weak<Object>>(object);
    }
    if (happens(description_.finalizer_share)) return m.make<Guard>(object);
    return object;
  }

  Ptr<Object> make_words(Mutator& m, std::size_t length) {
    const Ptr words = m.make_array<std::uint64_t>(length);
    words[0] = words[length - 1] = rng_.next();
    return words;
  }

  Ptr<Object> make_references(Mutator& m, std::size_t length) {
    const Local array{m, m.make_array<Field<Node>>(length)};
    std::size_t from = rng_.below(node_count_);
    for (std::size_t done = 0; done < length; from = 0) {
      const std::size_t count = std::min(length - done, node_count_ - from);
      m.copy(array, done, nodes_, from, count);
      done += count;
    }
    return array;
  }

  std::uint64_t digest(Ptr<Object> object) const {
    if (object.is<Guard>()) object = object.cast<Guard>()->guarded;
    if (object.is<Words>()) {
      const Ptr words = object.cast<Words>();
      require(words[0] == words[words->size() - 1], "an object is damaged");
      return words[0] + words->size();
    }
    const Ptr array = object.cast<Nodes>();
    const std::size_t last = array->size() - 1;
    require((array[0]->number + last) % node_count_ == array[last]->number, "an object is damaged");
    return array[0]->number + last;
  }

  const Description& description_;
  Rng rng_;
  unsigned node_count_;
  Global<Nodes> nodes_;
  Global<ReferenceArray<Weak<Object>>> weak_;
  std::vector<Global<ReferenceArray<Object>>> tables_;
  std::vector<double> share_limits_;
  unsigned next_weak_ = 0;
  double stores_owed_ = 0;
  std::uint64_t sum_ = 0;
};

class Described final : public Workload {
 public:
  explicit Described(const Description& description) : description_{description} {}

  std::unique_ptr<Shard> new_shard(Mutator& m, unsigned index, Rng rng) override {
    return std::make_unique<Imitation>(m, description_, index, rng);
  }

 private:
  const Description& description_;
};

}  // namespace

double Description::live_bytes_of(const ObjectKind& kind) const {
  double all = 0;
  for (const ObjectKind& other : objects) all += other.share * other.mean_size();
  return kind.share * kind.mean_size() / all * static_cast<double>(kind.lifetime);
}

const WorkloadKind& workload_from(Description description) {
  if (const double lasting = lasting_bytes(description); lasting < 0) {
    throw ConfigurationError{
        fmt::format("the objects' lifetimes keep {} alive, which is more than the live size of {}",
                    format_size(description.live_size + static_cast<std::size_t>(-lasting)),
                    format_size(description.live_size))};
  }
  static std::deque<std::pair<Description, WorkloadKind>> made;
  auto& [kept, kind] = made.emplace_back(std::move(description), WorkloadKind{});
  const std::size_t largest = std::ranges::max(kept.objects, {}, &ObjectKind::largest).largest;
  return kind = {.name = kept.name,
                 .steps_per_shard = kept.steps,
                 .heap_at_64_shards = std::max(3 * kept.live_size + 16 * largest, 32_MiB),
                 .make = [&described = kept](
                             Mutator&, unsigned) { return std::make_unique<Described>(described); },
                 .has_java_twin = false,
                 .threads = kept.threads};
}

}  // namespace tessera::workloads
