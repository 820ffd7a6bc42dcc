#include <tessera/barriers/loads/program_files.hpp>
#include <tessera/runtime/c/boundary.hpp>
#include <tessera/runtime/world/world.hpp>

// The inline functions of the C headers repeat those of Mutator and access.hpp. This is all that
// they know of the runtime.
uintptr_t tessera_private_log_bits = 0;

namespace tessera::internals {

static_assert(std::same_as<tessera_ref, Word>);
static_assert(sizeof(std::atomic<Address>) == sizeof(size_t));
static_assert(std::bit_cast<Word>(Header{TypeId{1}}) == 1 << TESSERA_PRIVATE_TYPE_SHIFT);
static_assert(TESSERA_PRIVATE_PREFETCH == Tlab::kZeroingStep);

CThread::CThread(Mutator& m)
    : tessera_thread{&m.state().tlab.cursor, reinterpret_cast<const size_t*>(&m.state().limit),
                     m.inline_array_limit(),
                     reinterpret_cast<tessera_ref**>(m.state().locals.top_address()),
                     reinterpret_cast<const tessera_ref*>(m.state().locals.end())},
      mutator_{m},
      heap_{*m.state().world.parts().heap} {
  static std::once_flag once;
  std::call_once(once, [] {
    c::tag_own_types();
    publish_base_of_heaps();
    tessera_private_log_bits = LogBits::first_table().bias;
  });
}

void CThread::enter_blocking() {
  if (blocking_) fail("tessera_enter_blocking was called twice with no tessera_leave_blocking");
  blocking_.emplace(mutator_.state());
}

void CThread::leave_blocking() {
  if (!blocking_) fail("tessera_leave_blocking was called by a thread that was not blocking");
  blocking_.reset();
}

}  // namespace tessera::internals
