// Our containers beside the standard's, which hold shared_ptrs to the same objects. Each side fills
// a container, reads all of it, replaces each element and lets it go. The sides take turns, and the
// figures are medians, in ns for each element. The heap has no flags, and its collections count.
// Then each of ours grows to 20 million entries while another thread allocates.

#include <random>
#include <thread>
#include <unordered_map>

#include <boost/math/statistics/univariate_statistics.hpp>
#include <fmt/format.h>
#include <jemalloc/jemalloc.h>

#include <tessera/runtime/containers.hpp>

namespace tessera::experiments {
namespace {

constexpr int kRounds = 7;
constexpr std::size_t kElementsInARound = 4'000'000;
constexpr std::array kPhases{"fill", "read", "replace", "drop", "all"};

struct Value {
  std::uint64_t number;
};

using boost::math::statistics::median;
using internals::in_milliseconds;
using internals::in_seconds;

using Times = std::array<Duration, kPhases.size()>;

class Stopwatch {
 public:
  explicit Stopwatch(Times& times) : times_{times} {}

  void end_phase() {
    const auto start = std::exchange(last_, Clock::now());
    times_.at(phase_++ % (kPhases.size() - 1)) += last_ - start;
    times_.back() += last_ - start;
  }

 private:
  Times& times_;
  std::size_t phase_ = 0;
  Clock::time_point last_ = Clock::now();
};

std::uint64_t our_vector(Mutator& m, std::span<const std::uint64_t> keys, Stopwatch& watch) {
  std::uint64_t sum = 0;
  const Local vector{m, m.make<Vector<Field<Value>>>()};
  for (const std::uint64_t key : keys) vector.push_back(m, m.make<Value>(key));
  watch.end_phase();
  for (const auto& value : vector) sum += value->number;
  watch.end_phase();
  for (std::size_t i = 0; i < keys.size(); ++i) vector[i] = m.make<Value>(i);
  watch.end_phase();
  return sum;
}

std::uint64_t their_vector(std::span<const std::uint64_t> keys, Stopwatch& watch) {
  std::uint64_t sum = 0;
  std::vector<std::shared_ptr<Value>> vector;
  // NOLINTNEXTLINE(performance-inefficient-vector-operation): both sides grow
  for (const std::uint64_t key : keys) vector.push_back(std::make_shared<Value>(key));
  watch.end_phase();
  for (const auto& value : vector) sum += value->number;
  watch.end_phase();
  for (std::size_t i = 0; i < keys.size(); ++i) vector[i] = std::make_shared<Value>(i);
  watch.end_phase();
  return sum;
}

/// The keys are read and replaced in another order than they were added in, unless they are in one.
template <class OwnKey, class Key>
std::uint64_t our_map(Mutator& m, std::span<const Key> keys, std::span<const Key> again,
                      Stopwatch& watch) {
  std::uint64_t sum = 0;
  const Local map{m, m.make<HashMap<OwnKey, Field<Value>>>()};
  for (const Key& key : keys) map.insert_or_assign(m, key, m.make<Value>(map.size()));
  watch.end_phase();
  for (const Key& key : again) sum += map.at(key)->number;
  watch.end_phase();
  for (const Key& key : again) map.insert_or_assign(m, key, m.make<Value>(sum));
  watch.end_phase();
  return sum;
}

template <class Key>
std::uint64_t their_map(std::span<const Key> keys, std::span<const Key> again, Stopwatch& watch) {
  std::uint64_t sum = 0;
  std::unordered_map<Key, std::shared_ptr<Value>> map;
  for (const Key& key : keys) map.insert_or_assign(key, std::make_shared<Value>(map.size()));
  watch.end_phase();
  for (const Key& key : again) sum += map.at(key)->number;
  watch.end_phase();
  for (const Key& key : again) map.insert_or_assign(key, std::make_shared<Value>(sum));
  watch.end_phase();
  return sum;
}

using Side = std::function<std::uint64_t(Stopwatch&)>;

void compare(Mutator& m, std::string_view name, std::size_t size, const Side& ours,
             const Side& theirs) {
  std::array<std::array<std::vector<double>, kPhases.size()>, 2> samples;
  std::array<std::uint64_t, 2> sums{};
  for (std::size_t turn = 0; turn < 2 * kRounds; ++turn) {
    Times times{};
    const auto run = [&] {
      Stopwatch watch{times};
      for (std::size_t done = 0; done < kElementsInARound; done += size, watch.end_phase())
        sums.at(turn % 2) += (turn % 2 == 0 ? ours : theirs)(watch);
    };
    turn % 2 == 0 ? run() : m.blocking(run);
    m.collect(Collection::finish_cycle);  // so that no marking runs beside the other side
    for (std::size_t phase = 0; phase < times.size(); ++phase)
      samples.at(turn % 2).at(phase).push_back(in_milliseconds(times.at(phase)));
  }
  if (sums[0] != sums[1]) throw std::logic_error{"the two sides disagree"};
  fmt::print("{:22}{:9}", name, size);
  for (std::size_t phase = 0; phase < kPhases.size(); ++phase) {
    const double own = median(samples[0].at(phase)) * 1e6 / kElementsInARound;
    const double other = median(samples[1].at(phase)) * 1e6 / kElementsInARound;
    fmt::print("{:8.1f} /{:6.1f}", own, other);
    if (phase + 1 == kPhases.size()) fmt::print("{:8.2f}\n", own / other);
  }
}

template <class OwnKey, class Key>
void compare_maps(Mutator& m, std::string_view name, const std::vector<Key>& keys,
                  bool is_shuffled) {
  std::vector<Key> again = keys;
  if (is_shuffled) std::ranges::shuffle(again, std::mt19937_64{2});
  compare(
      m, name, keys.size(),
      [&](Stopwatch& watch) { return our_map<OwnKey, Key>(m, keys, again, watch); },
      [&](Stopwatch& watch) { return their_map<Key>(keys, again, watch); });
}

void compare_all(std::size_t size) {
  Heap heap;
  Mutator m{heap};
  std::vector<std::uint64_t> keys(size);
  std::iota(keys.begin(), keys.end(), 0);
  compare(
      m, "vector", size, [&](Stopwatch& watch) { return our_vector(m, keys, watch); },
      [&](Stopwatch& watch) { return their_vector(keys, watch); });
  compare_maps<std::uint64_t>(m, "map, keys in order", keys, false);
  std::ranges::generate(keys, std::mt19937_64{1});
  compare_maps<std::uint64_t>(m, "map, random keys", keys, true);
  std::vector<std::string> texts;
  std::ranges::transform(keys, std::back_inserter(texts),
                         [](std::uint64_t key) { return fmt::format("user:{:x}", key); });
  compare_maps<Field<String>>(m, "map, strings", texts, true);
}

template <class Container>
void grow(std::string_view name, void (*add)(Mutator&, const Local<Container>&, std::uint64_t)) {
  Heap heap;
  const Recorder recorder{heap.events()};
  std::atomic<bool> is_done = false;
  std::thread other{[&] {
    for (Mutator m{heap}; !is_done.load(std::memory_order_relaxed);) m.make<Value>();
  }};
  Mutator m{heap};
  const auto start = Clock::now();
  const Local container{m, m.make<Container>()};
  for (std::uint64_t i = 0; i < 20'000'000; ++i) add(m, container, i);
  is_done = true;
  m.blocking([&] { other.join(); });
  std::vector<double> waits;
  std::vector<double> pauses;
  for (const PauseRecord& pause : recorder.pauses()) {
    waits.push_back(in_milliseconds(pause.time_to_safepoint));
    pauses.push_back(in_milliseconds(pause.duration));
  }
  fmt::print("{:8}{:8.2f} s{:8}{:12.3f} /{:7.3f}{:12.2f} /{:6.2f}\n", name,
             in_seconds(Clock::now() - start), pauses.size(), median(waits),
             std::ranges::max(waits), median(pauses), std::ranges::max(pauses));
}

void grow_all() {
  fmt::print("\n{:>18}{:>8}{:>21}{:>20}   (ms: median / longest)\n", "to 20 million", "pauses",
             "to safepoint", "pause");
  grow<Vector<Field<Value>>>("vector", [](Mutator& m, const auto& vector, std::uint64_t i) {
    vector.push_back(m, m.make<Value>(i));
  });
  grow<HashMap<std::uint64_t, Field<Value>>>("map",
                                             [](Mutator& m, const auto& map, std::uint64_t i) {
                                               map.try_emplace(m, i, m.make<Value>(i));
                                             });
}

}  // namespace
}  // namespace tessera::experiments

// NOLINTNEXTLINE(bugprone-exception-escape): an error should end a benchmark
int main() {
  using namespace tessera::experiments;
  // A program with threads has shared_ptrs that count atomically.
  std::thread{[] {}}.join();
  // The call also keeps the linker from dropping jemalloc, which suits their side better than
  // glibc.
  const char* version = nullptr;
  std::size_t length = sizeof version;
  mallctl("version", static_cast<void*>(&version), &length, nullptr, 0);
  fmt::print("The standard's containers use jemalloc {:.5}.\n\n", version);
  fmt::print("{:22}{:>9}{:>16}{:>8}\n", "ns: ours / standard", "size", fmt::join(kPhases, ""),
             "ratio");
  for (const std::size_t size : {1'000U, 1'000'000U}) compare_all(size);
  grow_all();
}
