#include <algorithm>
#include <utility>

#include <tessera/regions/forks.hpp>
#include <tessera/runtime/mutators/pinning.hpp>
#include <tessera/runtime/options/cpu_limits.hpp>
#include <tessera/runtime/options/quantities.hpp>

namespace tessera {
namespace {

std::atomic<std::uint64_t> pinnings = 0;
constinit thread_local std::uint64_t confined_by = 0;

}  // namespace

Pinning::Pinning(std::string_view cpu_list)
    : cpus_{parse_cpu_list(cpu_list)}, id_{++pinnings}, holds_(cpus_.size()) {}

void Pinning::confine_this_thread() const {
  if (!cpus_.empty() && std::exchange(confined_by, id_) != id_) run_on(cpus_);
}

Pinning::Hold::Hold(Pinning& pinning) : pinning_{pinning} {
  if (pinning_.cpus_.empty()) return;
  const std::scoped_lock lock{pinning_.mutex_};
  std::vector<unsigned>& holds = pinning_.holds_;
  index_ = static_cast<std::size_t>(std::ranges::min_element(holds) - holds.begin());
  ++holds[index_];
  before_ = own_cpus();
  run_on({&pinning_.cpus_[index_], 1});
}

Pinning::Hold::~Hold() {
  if (pinning_.cpus_.empty() || is_forked_child()) return;
  const std::scoped_lock lock{pinning_.mutex_};
  --pinning_.holds_[index_];
  run_on(before_);
}

}  // namespace tessera
