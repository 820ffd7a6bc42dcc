#include <cstdio>

#include <tessera/runtime/heap.hpp>

using namespace tessera;

struct Partner {
  Field<Partner> other;
  using Traced = Fields<&Partner::other>;
};

int main() {
  Heap heap;
  Mutator m{heap, "main"};
  Local a{m, m.make<Partner>()};
  a->other = m.make<Partner>(a);
  const WeakHandle b{m, a->other};
  std::printf("%s", why_alive(m, b.get())->to_string().c_str());

  a = nullptr;  // each still refers to the other, but no root leads to them
  m.collect();
  std::puts(b.get() ? "alive" : "collected");
}
// Prints: local root (thread "main"): Partner
// Prints:   field Partner::other: Partner
// Prints: collected
