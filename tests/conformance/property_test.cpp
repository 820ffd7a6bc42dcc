// Random programs against a plain model of their graph. RapidCheck prints its seed, and
// RC_PARAMS="seed=N" repeats a run.

#include <rapidcheck.h>

#include <tessera/tests/conformance/graph_model.hpp>

namespace tessera::test {
namespace {

/// What to do, and three numbers to do it with.
using Step = std::array<std::uint16_t, 4>;

class Interpreter {
 public:
  explicit Interpreter(const Setting& setting)
      : setting_{setting}, t_{setting, regions_for(setting.collector) * setting.region_size} {}

  void run(const std::vector<Step>& program) {
    for (const Step& step : program) {
      if (step[0] % 8 != 0) {
        mutate(step[0] / 8, step[1], step[2], step[3]);
        continue;
      }
      collect(step[0] / 8, step[1]);
      RC_ASSERT(model_.matches());
    }
    t_.finish_cycle();
    RC_ASSERT(model_.matches());
    if (setting_.collector.traces) {
      RC_ASSERT(t_.live_bytes() == model_.reachable_bytes());
      RC_ASSERT(model_.dead_are_cleared());
    } else if (setting_.collector.counts_references) {
      const auto counted = static_cast<double>(t_.live_bytes());
      RC_ASSERT(counted - t_.figure("leaked_bytes") ==
                static_cast<double>(model_.reachable_bytes()));
    }
    RC_ASSERT(model_.matches());
  }

 private:
  static std::size_t regions_for(const Properties& collector) {
    return collector.traces ? 96 : 1024;
  }

  /// Mostly small; sometimes a good part of a region, or humongous.
  std::size_t bytes_for(std::size_t number) const {
    if (number % 16 > 1) return number / 16 % 100;
    return setting_.region_size / 32 * (number / 16 % (number % 16 == 0 ? 16 : 48));
  }

  void mutate(unsigned action, std::size_t a, std::size_t b, std::size_t c) {
    switch (action % 20) {
      case 19:
        return model_.new_records(a, bytes_for(b));
      case 16:
        return model_.hash(a);
      case 17:
        return model_.pin(a);
      case 18:
        return model_.watch_weakly(a);
      case 0:
        return model_.new_array(a, bytes_for(b) / sizeof(Ref));
      case 1:
        return model_.new_data(a, bytes_for(b));
      case 2:
        return model_.clone(a, b);
      case 3:
        return model_.drop(a);
      case 4:
        return model_.fill(a, b, c);
      case 5:
        return model_.copy(a, b, c);
      case 6:
        return make_garbage(t_.m, a);
      case 7:
      case 8:
        return model_.load(a, b, c);
      case 9:
      case 10:
        return model_.exchange(a, b, c);
      case 11:
      case 12:
      case 13:
        return model_.store(a, b, c);
      default:
        return model_.new_record(a);
    }
  }

  void collect(unsigned action, std::uint16_t number) {
    switch (action % 14) {
      case 0:
        return t_.m.collect();
      case 1:
        return t_.heap.controls().fail_copies(1 + number % 8, 1 + number / 8 % 4);
      case 2:
        return t_.heap.controls().force_promotion_in_place(number % 3 == 0);
      case 3:
      case 4:
      case 5:
      case 6:
      case 7:
        return advance_cycle();
      case 8:
      case 9:
        return t_.heap.controls().overrun_at_copy(1 + number % 12);
      default:
        return t_.m.collect(Collection::young);
    }
  }

  void advance_cycle() {
    if (!setting_.collector.marks_concurrently) return t_.m.collect(Collection::concurrent);
    if (t_.count(PauseKind::full) != full_pauses_) stage_ = 0;  // one of them abandoned the cycle
    switch (stage_++ % 5) {
      case 0:
        t_.finish_cycle();
        t_.start_cycle_held_at(CyclePoint::before_marking);
        full_pauses_ = t_.count(PauseKind::full);
        return;
      case 1:
        return t_.advance_cycle_to(CyclePoint::before_remark);
      case 2:
        return t_.advance_cycle_to(CyclePoint::before_clearing);
      case 3:
        return t_.advance_cycle_to(CyclePoint::before_rebuild);
      default:
        return t_.heap.controls().release();
    }
  }

  Setting setting_;
  TestHeap t_;
  GraphModel model_{t_.m};
  unsigned stage_ = 0;
  std::size_t full_pauses_ = 0;
};

TEST_P(AnyCollector, RandomProgramsMatchTheModel) {
  const auto steps = rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<Step>());
  const auto programs = rc::gen::scale(scaled(6, 2), rc::gen::container<std::vector<Step>>(steps));
  EXPECT_TRUE(rc::check([&] { Interpreter{GetParam()}.run(*programs); }));
}

}  // namespace
}  // namespace tessera::test
