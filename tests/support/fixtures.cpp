#include <fmt/core.h>

#include <tessera/tests/support/fixtures.hpp>

namespace tessera::test {
namespace {

HeapOptions with_setting(HeapOptions options, const Setting& setting, std::size_t size) {
  options.size = size;
  options.region_size = setting.region_size;
  options.collector = setting.collector->name;
  options.gc_workers = setting.workers;
  options.all_workers = true;
  options.pause_goal = std::chrono::seconds{10};  // so that the machine's speed decides little
  options.verify = true;
  return options;
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(Conformance, AnyCollector, testing::ValuesIn(settings()), setting_name);
INSTANTIATE_TEST_SUITE_P(Conformance, Generational,
                         testing::ValuesIn(settings(&CollectorKind::is_generational)),
                         setting_name);
INSTANTIATE_TEST_SUITE_P(Conformance, Concurrent,
                         testing::ValuesIn(settings(&CollectorKind::marks_concurrently)),
                         setting_name);

Ptr<Node> new_node(Mutator& m, std::uint64_t value) {
  return m.make<Node>(nullptr, nullptr, value);
}

Ptr<Node> new_list(Mutator& m, std::size_t length) {
  Ptr<Node> head;
  for (std::size_t i = 0; i < length; ++i) head = m.make<Node>(head, nullptr, i);
  return head;
}

bool is_list(Ptr<Node> head, std::size_t length) {
  for (; head && length > 0; head = head->next) {
    if (head->value != --length) return false;
  }
  return !head && length == 0;
}

void make_garbage(Mutator& m, std::size_t bytes) {
  for (std::size_t made = 0; made < bytes; made += 1_KiB) {
    std::ranges::fill(*m.make_array<std::uint64_t>(126), ~std::uint64_t{0});
  }
}

void on_threads(Heap& heap, Mutator& m, unsigned count,
                const std::function<void(Mutator&, unsigned)>& work) {
  m.blocking([&] {
    std::vector<std::jthread> threads;
    threads.reserve(count);
    for (unsigned i = 0; i < count; ++i) {
      threads.emplace_back([&, i] {
        Mutator own{heap};
        work(own, i);
      });
    }
  });
}

std::vector<Setting> settings(bool CollectorKind::* property) {
  std::vector<Setting> all;
  for (const CollectorKind& kind : collector_kinds()) {
    if (property != nullptr && !(kind.*property)) continue;
    for (const unsigned workers : {1U, 4U}) {
      for (const std::size_t region_size : {64_KiB, 256_KiB}) {
        // Under a sanitizer, the larger regions would only make the same tests longer.
        if (!TESSERA_SANITIZED || region_size == 64_KiB)
          all.push_back({&kind, workers, region_size});
      }
    }
  }
  return all;
}

std::string setting_name(const testing::TestParamInfo<Setting>& info) {
  return fmt::format("{}_{}workers_{}K", info.param.collector->name, info.param.workers,
                     info.param.region_size / 1_KiB);
}

TestHeap::TestHeap(const Setting& setting, std::size_t size, HeapOptions others)
    : heap{with_setting(std::move(others), setting, size)} {}

std::size_t TestHeap::count(PauseKind kind) const {
  return static_cast<std::size_t>(std::ranges::count(recorder.pauses(), kind, &PauseRecord::kind));
}

std::size_t TestHeap::live_bytes() {
  m.collect();
  return last_pause().live_bytes;
}

void TestHeap::start_cycle_held_at(CyclePoint point) {
  heap.controls().hold_at(point);
  m.collect(Collection::start_marking);
  m.blocking([&] { heap.controls().wait_until_held(); });
}

void TestHeap::advance_cycle_to(CyclePoint point) {
  heap.controls().hold_at(point);
  m.blocking([&] { heap.controls().wait_until_held(); });
}

void TestHeap::finish_cycle() {
  heap.controls().release();
  m.collect(Collection::finish_cycle);
}

void TestHeap::run_cycle_on_everything() {
  heap.controls().force_promotion_in_place(true);
  m.collect(Collection::concurrent);
  heap.controls().force_promotion_in_place(false);
}

ScratchFolder::ScratchFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "tessera-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error{"cannot make " + pattern};
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string read_file(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream{path}.rdbuf();
  return text.str();
}

}  // namespace tessera::test
