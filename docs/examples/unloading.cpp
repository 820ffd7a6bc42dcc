#include <cstdio>

#include <tessera/runtime/heap.hpp>

using namespace tessera;

int main() {
  Heap heap;
  Mutator m{heap};
  for (const std::string_view keeper : {"an instance", "its loader", "its class object"}) {
    Global<Object> kept{m};
    WeakHandle<Class> watched;
    {
      const Local loader{m, new_loader(m, "plugins")};
      const Local type{m, define_class(m, loader, {.name = "Greeter", .number_fields = {"count"}})};
      const Local instance{m, new_instance(m, type)};
      number_field(type, "count").of(instance) = 1;
      watched = {m, type};
      if (keeper == "an instance") kept = instance;
      if (keeper == "its loader") kept = loader;
      if (keeper == "its class object") kept = type;
    }
    m.collect();
    const bool stayed = watched.get() != nullptr;
    kept = nullptr;
    m.collect();
    std::printf("with %s it %s, and without it %s\n", std::string{keeper}.c_str(),
                stayed ? "stays" : "goes", watched.get() ? "stays" : "goes");
  }
}
// Prints: with an instance it stays, and without it goes
// Prints: with its loader it stays, and without it goes
// Prints: with its class object it stays, and without it goes
