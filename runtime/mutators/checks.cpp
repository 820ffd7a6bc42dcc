// Part of the checked build only.

#include <algorithm>

#include TESSERA_BACKTRACE_HEADER
#include <boost/core/demangle.hpp>
#include <fmt/format.h>

#include <tessera/regions/object/object.hpp>
#include <tessera/runtime/mutators/checks.hpp>
#include <tessera/runtime/world/world.hpp>

namespace tessera::checks {
namespace {

// Threads count from far apart, so a Ptr that crosses to another thread is stale there.
std::uint64_t& epoch() {
  static std::atomic<std::uint64_t> threads{0};
  thread_local std::uint64_t value = threads.fetch_add(1) << 40;
  return value;
}

thread_local Address under_construction = 0;

// libbacktrace gives inlined frames too, and the mistake is often in one.
[[noreturn]] void misuse(std::string_view message) {
  const auto ignore = [](void* /*text*/, const char* /*error*/, int /*number*/) {};
  const auto add_frame = [](void* text, std::uintptr_t /*pc*/, const char* file, int line,
                            const char* function) {
    auto& lines = *static_cast<std::string*>(text);
    if (file != nullptr && function != nullptr)
      lines += fmt::format("\n  {}:{}: {:.120}", file, line, boost::core::demangle(function));
    return std::ranges::count(lines, '\n') < 32 ? 0 : 1;
  };
  std::string text{message};
  backtrace_full(backtrace_create_state(nullptr, 1, ignore, nullptr), 1, add_frame, ignore, &text);
  fail(text);
}

// A forked child may still read objects, and is refused any part of its World.
bool in_own_heap(Address address) {
  if (is_forked_child()) return true;
  const HeapMemory& memory = running_mutator()->world.regions().memory();
  return memory.geometry().range().contains(address) && memory.holds(address);
}

}  // namespace

Stamp::Stamp() : epoch_{epoch()} {}

void Stamp::check(Ref ref) const {
  if (!is_object(ref) || epoch_ == epoch()) return;
  can_access_heap();
  misuse(
      "stale Ptr: it was used on another thread, or after a call that may collect; "
      "keep the object in a Local or a Global");
}

void may_collect(const MutatorState& mutator) {
  own_thread(mutator);
  if (under_construction != 0)
    misuse("the constructor of a managed type made a call that may collect");
  ++epoch();
}

void own_thread(const MutatorState& mutator) {
  if (running_mutator() == &mutator) return;
  misuse(
      fmt::format("the Mutator of \"{}\", or one of its Locals, was used on the wrong thread or "
                  "inside `blocking`",
                  mutator.name()));
}

void local_is_newest(const MutatorState& mutator, const Ref* slot) {
  own_thread(mutator);
  if (slot + 1 != mutator.locals.top()) misuse("a Local was destroyed before a newer one");
}

void own_table(const GlobalTable& table) {
  can_access_heap();
  if (!is_forked_child() && &running_mutator()->world.globals() != &table)
    misuse("a Global of another heap was used");
}

void can_access_heap() {
  if (running_mutator() != nullptr) return;
  misuse("the heap was used inside `blocking`, or by a thread with no Mutator");
}

void outside_heap(const void* argument) {
  can_access_heap();
  if (is_forked_child() || !in_own_heap(address_of(argument))) return;
  misuse("an argument lies in the heap, where another argument may have moved it; copy it first");
}

void can_hold(Ref value) {
  can_access_heap();
  if (is_object(value) && !in_own_heap(target_of(value))) {
    misuse("a reference crossed from one heap to another");
  }
}

void can_store(const Ref& slot, Ref value) {
  can_hold(value);
  if (!in_own_heap(address_of(&slot))) misuse("a Field outside this thread's heap was written");
}

void index_in_bounds(std::size_t index, std::size_t length) {
  if (index >= length) misuse(fmt::format("index {} is outside an array of {}", index, length));
}

void has_type(Ref ref, TypeId type) {
  if (!is_object(ref)) return;
  const TypeId actual = load_header(target_of(ref)).type();
  if (is_subtype(actual, type)) return;
  misuse(fmt::format("a {} was cast to {}", describe(actual)->name, describe(type)->name));
}

Construction::Construction(Address object) { under_construction = object; }

Construction::~Construction() { under_construction = 0; }

void field_constructed(const Ref& slot) {
  if (under_construction == 0) {
    misuse("a Field was made outside a managed object; use a Local or a Global");
  }
  const TypeDescription& type = *describe(load_header(under_construction).type());
  const std::size_t offset = address_of(&slot) - under_construction;
  if (std::ranges::count(type.references, offset, &FieldDescription::offset) == 1) return;
  misuse(fmt::format("the Field at offset {} of {} must be listed once in its Traced", offset,
                     type.name));
}

}  // namespace tessera::checks
