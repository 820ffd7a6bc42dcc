#include <tessera/runtime/collectors/policy/tenuring.hpp>

namespace tessera::policy {
namespace {

/// Another round in a survivor region costs a copy, and pays only if many objects die in it.
class BySurvival final : public Tenuring {
 public:
  unsigned choose(const AgeTable& ages, double /*survivor_bytes*/) override {
    constexpr double kWorthAgeing = 0.7;
    unsigned age = 0;
    while (age + 1 < ages.survival().size() && ages.survival()[age + 1] < kWorthAgeing) ++age;
    return age;
  }
};

class ByOccupancy final : public Tenuring {
 public:
  unsigned choose(const AgeTable& ages, double survivor_bytes) override {
    unsigned age = 1;
    double held = ages.held_bytes()[age];
    while (age + 1 < ages.held_bytes().size() && held <= survivor_bytes / 2)
      held += ages.held_bytes()[++age];
    return age;
  }
};

class FixedAge final : public Tenuring {
 public:
  explicit FixedAge(const HeapOptions& options)
      : age_{options.tenuring_age.value_or(options.max_tenuring_age)} {}
  unsigned choose(const AgeTable& /*ages*/, double /*survivor_bytes*/) override { return age_; }

 private:
  unsigned age_;
};

}  // namespace

std::deque<Kind<Tenuring>> Tenuring::built_in() {
  return {{"survival", "the first age at which 70% survive again", create<BySurvival>},
          {"occupancy", "the age at which half of a survivor space is full", create<ByOccupancy>},
          {"fixed", "--tenuring-age, or else --max-tenuring-age", create<FixedAge>}};
}

}  // namespace tessera::policy
