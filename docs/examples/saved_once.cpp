#include <cstdio>

#include <tessera/runtime/heap.hpp>

using namespace tessera;

struct Escapee {
  Global<Escapee>* refuge;

  static void finalize(Mutator& /*m*/, Ptr<Escapee> self) {
    std::puts("the finalizer runs");
    *self->refuge = self;
  }
};

int main() {
  Heap heap;
  Mutator m{heap};
  Global<Escapee> refuge{m};
  refuge = m.make<Escapee>(&refuge);

  for (int attempt = 0; attempt < 2; ++attempt) {
    refuge = nullptr;
    m.collect();
    wait_for_finalizers(m);
    std::puts(refuge ? "it saved itself" : "it is gone");
  }
}
// Prints: the finalizer runs
// Prints: it saved itself
// Prints: it is gone
