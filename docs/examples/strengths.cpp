#include <cstdio>

#include <tessera/runtime/heap.hpp>

using namespace tessera;

void show(const char* what, bool is_so) { std::printf("%s: %s\n", what, is_so ? "yes" : "no"); }

int main() {
  Heap heap{{.size = 16_MiB}};
  Mutator m{heap};
  const Local strong{m, new_string(m, "strong")};
  const Local soft{m, m.make<Soft<String>>(new_string(m, "soft"))};
  const Local weak{m, m.make<Weak<String>>(new_string(m, "weak"))};
  const Local queue{m, m.make<ReferenceQueue>()};
  const Local phantom{m, m.make<Phantom<String>>(new_string(m, "phantom"), queue)};
  const Local ephemeron{m, m.make<Ephemeron<String, String>>(strong, new_string(m, "value"))};

  m.collect();
  show("the soft target stays", soft->get() != nullptr);
  show("the weak target stays", weak->get() != nullptr);
  show("the phantom is queued", queue->poll() == phantom);
  show("a live key keeps its value", ephemeron->value() != nullptr);

  try {
    m.make_array<char>(16_MiB - 100);
  } catch (const OutOfMemory&) {
    show("the soft target outlasts the memory", soft->get() != nullptr);
    show("the strong one does", to_string(strong) == "strong");
  }
}
// Prints: the soft target stays: yes
// Prints: the weak target stays: no
// Prints: the phantom is queued: yes
// Prints: a live key keeps its value: yes
// Prints: the soft target outlasts the memory: no
// Prints: the strong one does: yes
