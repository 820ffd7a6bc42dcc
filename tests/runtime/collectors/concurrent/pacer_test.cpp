// How `concurrent` shares out the memory of a heap that grows.

#include <tessera/tests/support/life_cycle.hpp>

namespace tessera::test {
namespace {

TEST(ConcurrentPacer, ALargeEdenThatAllSurvivesDoesNotDoubleAHeapThatGrows) {
  TestHeap t{
      Setting{"--collector concurrent --no-verify", {}, 2, 64_KiB}, 1_GiB, {.initial_size = 8_MiB}};
  make_garbage(t.m, 64_KiB);
  // Nothing slows a thread down beside a held evacuation, so its next Eden fills the heap.
  t.heap.controls().hold_evacuation_at(EvacuationPoint::copying);
  t.m.collect(Collection::young);
  constexpr std::size_t kLength = 7_MiB / record_size(sizeof(Node));
  const Local list{t.m, new_list(t.m, kLength)};
  t.heap.controls().hold_evacuation_at(EvacuationPoint::none);
  t.m.collect(Collection::young);
  EXPECT_TRUE(is_list(list, kLength));

  std::size_t at_flip = 0;
  std::size_t failed_bytes = 0;
  for (const PauseRecord& pause : t.recorder.pauses()) {
    if (pause.kind == PauseKind::flip) at_flip = pause.regions_after.total();
    if (pause.kind == PauseKind::trace_end) {
      EXPECT_LE(pause.regions_after.total(), at_flip * 3 / 2);
    }
    failed_bytes += pause.failed_bytes;
  }
  EXPECT_GT(failed_bytes, 0U);
}

}  // namespace
}  // namespace tessera::test
