#pragma once

#include <tessera/experiments/traces/format/bytes.hpp>
#include <tessera/experiments/traces/replay/trace_copy.hpp>
#include <tessera/workloads/workload.hpp>

namespace tessera::traces {

/// Runs one thread's code, through the C API. It trusts nothing in the file, so even a trace whose
/// threads race can do no worse than give an error.
class Interpreter final : public workloads::ShardThread {
 public:
  Interpreter(TraceCopy& copy, std::size_t thread) : copy_{copy}, thread_{thread} {}

  std::optional<std::uint64_t> next_place(Mutator& m,
                                          const std::function<bool()>& may_repeat) override;
  void step(Mutator& m, unsigned index) override;
  Duration take_time_waited() override { return std::exchange(waited_, {}); }

 private:
  void run(Mutator& m);
  bool await(Mutator& m, std::uint64_t other, std::uint64_t count);

  TraceCopy& copy_;
  std::size_t thread_;
  std::size_t frames_read_ = 0;
  std::uint64_t passes_ = 0;
  std::string frame_;
  NumberReader code_;
  Duration waited_{};
  bool is_interrupted_ = false;
};

}  // namespace tessera::traces
