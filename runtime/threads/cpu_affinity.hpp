#pragma once

#include <mutex>
#include <string_view>
#include <vector>

#include <tessera/regions/non_copyable.hpp>

namespace tessera::internals {

/// Keeps a heap's threads on the CPUs that the option `cpus` lists. With no list it does nothing.
class CpuAffinity {
 public:
  explicit CpuAffinity(std::string_view cpu_list);

  /// For the collector's own threads, which may use any of the CPUs. A repeat costs nothing.
  void confine_this_thread() const;

  /// Holds a mutator on the CPU that has the fewest, and then gives it back the mask that it had.
  class Hold : detail::NonCopyable {
   public:
    explicit Hold(CpuAffinity& affinity);
    ~Hold();

   private:
    CpuAffinity& affinity_;
    std::size_t index_ = 0;
    std::vector<unsigned> before_;
  };

 private:
  std::vector<unsigned> cpus_;
  std::uint64_t id_;
  std::mutex mutex_;
  std::vector<unsigned> holds_;  // on each of cpus_
};

}  // namespace tessera::internals
