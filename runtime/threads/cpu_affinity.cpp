#include <algorithm>
#include <utility>

#include <tessera/regions/os/forks.hpp>
#include <tessera/runtime/options/cpu_limits.hpp>
#include <tessera/runtime/options/quantities.hpp>
#include <tessera/runtime/threads/cpu_affinity.hpp>

namespace tessera::internals {
namespace {

std::atomic<std::uint64_t> last_id = 0;
constinit thread_local std::uint64_t confined_by = 0;

}  // namespace

CpuAffinity::CpuAffinity(std::string_view cpu_list)
    : cpus_{parse_cpu_list(cpu_list)}, id_{++last_id}, holds_(cpus_.size()) {}

void CpuAffinity::confine_this_thread() const {
  if (!cpus_.empty() && std::exchange(confined_by, id_) != id_) run_on(cpus_);
}

CpuAffinity::Hold::Hold(CpuAffinity& affinity) : affinity_{affinity} {
  if (affinity_.cpus_.empty()) return;
  const std::scoped_lock lock{affinity_.mutex_};
  std::vector<unsigned>& holds = affinity_.holds_;
  index_ = static_cast<std::size_t>(std::ranges::min_element(holds) - holds.begin());
  ++holds[index_];
  before_ = own_cpus();
  run_on({&affinity_.cpus_[index_], 1});
}

CpuAffinity::Hold::~Hold() {
  if (affinity_.cpus_.empty() || is_forked_child()) return;
  const std::scoped_lock lock{affinity_.mutex_};
  --affinity_.holds_[index_];
  run_on(before_);
}

}  // namespace tessera::internals
