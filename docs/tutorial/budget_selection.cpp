// A policy for `regional`: compact the emptiest old regions, up to so many live bytes a cycle.

#include <tessera/runtime/collectors/policy/old_selection.hpp>
#include <tessera/runtime/options/option_table.hpp>

namespace budget {

using namespace tessera;
using namespace tessera::policy;

const Option<std::size_t> kBudget{"copy-budget", 32_MiB, "SIZE",
                                  "budget: the live bytes that a cycle may move (default: 32M)"};

class Selection final : public OldSelection {
 public:
  explicit Selection(const HeapOptions& options) : budget_{kBudget.in(options)} {}

  std::vector<OldRegion> choose(std::vector<OldRegion> candidates,
                                const OldSituation& situation) override {
    std::vector<OldRegion> chosen;
    spent_ = 0;
    for (const OldRegion& region : candidates) {
      const bool is_dense = static_cast<double>(region.live_bytes) > 0.75 * situation.region_size;
      if (is_dense || spent_ + region.live_bytes > budget_) break;
      spent_ += region.live_bytes;
      chosen.push_back(region);
    }
    return chosen;
  }

  void report(Figures& figures) const override {
    figures["budget_spent_bytes"] = static_cast<double>(spent_);
  }

 private:
  std::size_t budget_;
  std::size_t spent_ = 0;
};

const Extension<Kind<OldSelection>> kPolicy{
    {"budget", "the emptiest, up to --copy-budget", create<Selection>}};

}  // namespace budget
