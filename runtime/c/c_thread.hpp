#pragma once

#include <optional>

#include <tessera/runtime/heap.hpp>
#include <tessera/runtime/tessera.h>

namespace tessera::internals {

/// Lets C code run on a thread that C++ has attached: its address is a `tessera_thread*`, which is
/// not for tessera_detach.
class __attribute__((visibility("default"))) CThread : public tessera_thread {
 public:
  explicit CThread(Mutator& m);

  static CThread& behind(tessera_thread* thread) { return static_cast<CThread&>(*thread); }

  Mutator& mutator() const { return mutator_; }
  Heap& heap() const { return heap_; }
  void enter_blocking();
  void leave_blocking();

 private:
  Mutator& mutator_;
  Heap& heap_;
  std::optional<Mutator::BlockingScope> blocking_;
};

}  // namespace tessera::internals

namespace tessera {
using internals::CThread;
}  // namespace tessera
