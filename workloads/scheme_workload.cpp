// The three programs in scheme/programs, through the interpreter. Each shard has a state of each,
// and steps them in turn. The server's workers are threads of their own, which all shards share.

#include <tessera/runtime/c/c_thread.hpp>
#include <tessera/workloads/scheme/embedded.h>
#include <tessera/workloads/workload.hpp>

namespace tessera::workloads {
namespace {

/// A procedure of a Scheme program.
class Procedure {
 public:
  Procedure(Mutator& m, SchemeProgram* program, tessera_ref value)
      : program_{program}, value_{m, Ptr<Object>::from_ref(Ref{checked(value)})} {}

  tessera_ref operator()(Mutator& m, std::int32_t argument) const {
    CThread thread{m};
    return checked(
        scheme_call(program_, &thread, static_cast<tessera_ref>(value_.ref()), argument));
  }

  Procedure apply(Mutator& m, std::int32_t argument) const {
    return {m, program_, (*this)(m, argument)};
  }

 private:
  tessera_ref checked(tessera_ref result) const {
    if (result != TESSERA_NULL) return result;
    const SchemeEnding ending = scheme_ending(program_);
    const std::string message = ending.message;
    if (ending.kind != SCHEME_OUT_OF_MEMORY) throw WrongResult{message};
    constexpr std::string_view kPrefix = "out of memory: ";
    throw OutOfMemory{message.substr(message.starts_with(kPrefix) ? kPrefix.size() : 0)};
  }

  SchemeProgram* program_;
  Global<Object> value_;
};

class Client final : public Shard {
 public:
  Client(Mutator& m, std::span<const Procedure> starters, Rng rng) {
    for (const Procedure& start : starters)
      states_.push_back(start.apply(m, static_cast<std::int32_t>(rng.below(1U << 28))));
  }

  void step(Mutator& m, unsigned index) override {
    states_[index % states_.size()](m, static_cast<std::int32_t>(index % (1U << 28)));
  }

  std::uint64_t checksum(Mutator& m) override {
    std::uint64_t total = 0;
    for (const Procedure& state : states_) total = total * 1'000'003 + scheme_bits_of(state(m, -1));
    return total;
  }

 private:
  std::vector<Procedure> states_;
};

class Scheme final : public Workload {
 public:
  Scheme(Mutator& m, unsigned /*shards*/) : main_thread_{m} {
    for (const SchemeSource& source : {scheme_rewrite, scheme_parse, scheme_server}) {
      SchemeProgram* const program = scheme_compile(&main_thread_, source, {});
      if (program == nullptr) throw std::bad_alloc{};
      programs_.emplace_back(program, Destroy{&main_thread_});
      starters_.emplace_back(m, program, scheme_run(program, &main_thread_));
    }
  }

  std::unique_ptr<Shard> new_shard(Mutator& m, unsigned /*index*/, Rng rng) override {
    return std::make_unique<Client>(m, starters_, rng);
  }

 private:
  struct Destroy {
    tessera_thread* thread;
    void operator()(SchemeProgram* program) const { scheme_destroy(program, thread); }
  };

  CThread main_thread_;
  std::vector<std::unique_ptr<SchemeProgram, Destroy>> programs_;
  std::vector<Procedure> starters_;
};

}  // namespace

const WorkloadKind kScheme{"scheme",
                           "a Scheme interpreter: rewriting, parsing and a threaded server",
                           300,
                           384_MiB,
                           create<Scheme>,
                           false};

}  // namespace tessera::workloads
