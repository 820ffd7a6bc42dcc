#include <tessera/runtime/c/boundary.hpp>

using namespace tessera::internals;
using namespace tessera::internals::c;

struct tessera_scanner {
  HostRoots roots;
};

struct tessera_global {
  Global<Object> root;
};

struct tessera_pin {
  Global<Object> root;
};

namespace {

void in_scanner(tessera_visitor* visitor, const auto& visit) {
  if (status_of([&] { visit(*reinterpret_cast<RootVisitor*>(visitor)); }) != TESSERA_OK)
    fail("a pause cannot go on: out of memory for its roots");
}

}  // namespace

void tessera_private_too_many_roots() { LocalStack::overflow(); }

tessera_status tessera_add_scanner(tessera_thread* thread, const char* name, tessera_scan scan,
                                   void* data, tessera_scanner** scanner) {
  *scanner = nullptr;
  return status_of([&] {
    require(name != nullptr && scan != nullptr, "a scanner needs a name and a function");
    const auto call_scan = [=](RootVisitor& visitor) {
      scan(reinterpret_cast<tessera_visitor*>(&visitor), data);
    };
    *scanner = new tessera_scanner{{mutator_of(thread), name, call_scan}};
  });
}

void tessera_remove_scanner(tessera_scanner* scanner) { delete scanner; }

void tessera_visit(tessera_visitor* visitor, tessera_ref* slots, size_t count) {
  in_scanner(visitor, [&](RootVisitor& own) { own.visit({reinterpret_cast<Ref*>(slots), count}); });
}

void tessera_visit_stack(tessera_visitor* visitor, tessera_ref* slots, size_t count,
                         size_t unchanged) {
  in_scanner(visitor, [&](RootVisitor& own) {
    own.visit_stack({reinterpret_cast<Ref*>(slots), count}, unchanged);
  });
}

tessera_status tessera_global_create(tessera_thread* thread, tessera_ref value,
                                     tessera_global** global) {
  *global = nullptr;
  return status_of([&] { *global = new tessera_global{Global{mutator_of(thread), any(value)}}; });
}

void tessera_global_destroy(tessera_global* global) { delete global; }

tessera_ref tessera_global_get(const tessera_global* global) {
  return static_cast<tessera_ref>(global->root.ref());
}

// Like the write barrier, this has no way to fail.
void tessera_global_set(tessera_global* global, tessera_ref value) {
  if (status_of([&] { global->root = any(value); }) != TESSERA_OK) fail(tessera_last_message());
}

tessera_status tessera_pin_create(tessera_thread* thread, tessera_ref object, tessera_pin** pin) {
  *pin = nullptr;
  return status_of([&] {
    *pin = new tessera_pin{Global<Object>{mutator_of(thread), object_in(object), RootKind::pin}};
  });
}

void tessera_pin_destroy(tessera_pin* pin) { delete pin; }
