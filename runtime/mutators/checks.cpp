// Part of the checked build only.

#include <algorithm>

#include TESSERA_BACKTRACE_HEADER
#include <boost/core/demangle.hpp>
#include <fmt/format.h>

#include <tessera/regions/object/object.hpp>
#include <tessera/runtime/mutators/checks.hpp>
#include <tessera/runtime/world/world.hpp>

namespace tessera::internals::checks {
namespace {

// Threads count from far apart, so a Ptr that crosses to another thread is stale there.
std::uint64_t& epoch() {
  static std::atomic<std::uint64_t> threads{0};
  thread_local std::uint64_t value = threads.fetch_add(1) << 40;
  return value;
}

thread_local Address under_construction = 0;
thread_local const TypeDescription* type_under_construction = nullptr;
thread_local std::uint64_t epoch_of_last_moved_field = ~std::uint64_t{0};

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

bool is_scribble(Ref value) {
  if (value != Ref{kScribbled}) return false;
  const Address object = target_of(value);
  if (running_mutator() == nullptr || is_forked_child() || !in_own_heap(object)) return true;
  RegionTable& regions = running_mutator()->world.regions();
  return regions.load_kind(regions.geometry().index_of(object)) == RegionKind::free;
}

void is_in_object(const Ref& slot) {
  if (!is_scribble(load_ref(slot))) return;
  misuse(
      "stale slot: its object has moved or died. A pointer or a C++ reference into the heap was "
      "kept across a call that may collect");
}

}  // namespace

Stamp::Stamp() : epoch_{epoch()} {}

void Stamp::check(Ref ref) const {
  if (is_in_a_heap(this)) misuse("a Ptr is a member of a managed object; use a Field");
  if (!is_object(ref) || epoch_ == epoch()) return;
  can_access_heap();
  misuse(
      "stale Ptr: it was used on another thread, or after a call that may collect; "
      "keep the object in a Local or a Global");
}

void Stamp::check_iterator(Address array) const {
  if (epoch_ == epoch() || running_mutator() == nullptr) return;
  if (!running_mutator()->world.globals().is_pinned(ref_to(array))) {
    misuse(
        "stale iterator: a loop over `*array` made a call that may collect; loop over the Local "
        "itself, with no star, or by index");
  }
  epoch_ = epoch();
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

// A Field has no room for a stamp, so one outside the heap goes by the last that was moved there.
void can_load(const Ref& slot) {
  can_access_heap();
  is_in_object(slot);
  if (!is_in_a_heap(&slot) && is_object(slot) && epoch_of_last_moved_field != epoch()) {
    misuse(
        "a Field that was moved out of the heap was used after a call that may collect; use a "
        "Local or a Global");
  }
}

void is_current(Ref value) {
  if (!is_object(value)) return;
  const Header header = is_scribble(value) ? Header{} : load_header(target_of(value));
  if (!header.is_copied() && header.type() > TypeId::raw_words &&
      describe(header.type()) != nullptr)
    return;
  misuse(
      "stale tessera_ref: its object has moved or died; keep it in a root across any call that "
      "takes the thread");
}

void can_store(const Ref& slot, Ref value) {
  can_hold(value);
  is_in_object(slot);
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

Construction::Construction(Address object) {
  under_construction = object;
  type_under_construction = describe(load_header(object).type());
}

Construction::~Construction() { under_construction = 0; }

void field_constructed(const Ref& slot) {
  if (under_construction == 0) {
    misuse("a Field was made outside a managed object; use a Local or a Global");
  }
  const TypeDescription& type = *type_under_construction;
  const std::size_t offset = address_of(&slot) - under_construction;
  const FieldDescription* const field = type.field_at(offset);
  if (field != nullptr && (field == &type.references.back() || field[1].offset != offset)) return;
  misuse(fmt::format("the Field at offset {} of {} must be listed once in its Traced", offset,
                     type.name));
}

void lists_fields(const TypeDescription& type, std::size_t size, void (*construct)(void*)) {
  std::vector<std::uint64_t> memory(divide_up(size, sizeof(std::uint64_t)));
  const Address outer = std::exchange(under_construction, address_of(memory.data()));
  const TypeDescription* const outer_type = std::exchange(type_under_construction, &type);
  construct(memory.data());
  under_construction = outer;
  type_under_construction = outer_type;
}

void field_moved(const Ref& slot) {
  if (is_in_a_heap(&slot)) return field_constructed(slot);
  epoch_of_last_moved_field = epoch();
}

}  // namespace tessera::internals::checks
