#include <mutex>

#include <tessera/barriers/loads/load_barrier.hpp>
#include <tessera/barriers/thread_log.hpp>
#include <tessera/regions/errors.hpp>
#include <tessera/regions/memory/reservation.hpp>
#include <tessera/regions/object/object.hpp>
#include <tessera/regions/os/forks.hpp>

namespace tessera::internals {
namespace {

constexpr std::size_t kGuardedBytes = unpack(Word{1} << TESSERA_PRIVATE_GUARD_SHIFT);
static_assert(kGuardedBytes == RegionGeometry::kMinRegionSize);

constinit std::array<std::uint8_t, Reservation::kReach / kGuardedBytes> guarded{};

constinit std::mutex gate_mutex;
constinit unsigned gate_holders = 0;

LoadBarrier* own_load_barrier() {
  const ThreadLog* const log = ThreadLog::current();
  if (log == nullptr)
    fail("a reference was loaded inside `blocking`, or by a thread with no Mutator");
  return log->barrier().loads;
}

}  // namespace

// The flip orders the raising of a guard, and a handshake its lowering.
void LoadBarrier::guard(Range range, bool is_guarded) {
  for (std::size_t i = range.begin / kGuardedBytes; i < divide_up(range.end, kGuardedBytes); ++i)
    std::atomic_ref{guarded[i]}.store(is_guarded ? 1 : 0, std::memory_order_relaxed);
}

LoadBarrier::OpenGate::OpenGate() {
  const std::scoped_lock lock{gate_mutex};
  if (gate_holders++ == 0) __atomic_store_n(&tessera_private_gate, 0, __ATOMIC_RELEASE);
}

LoadBarrier::OpenGate::~OpenGate() {
  const std::scoped_lock lock{gate_mutex};
  if (--gate_holders == 0) __atomic_store_n(&tessera_private_gate, ~Word{0}, __ATOMIC_RELEASE);
}

Ref LoadBarrier::load_weak_slowly(const Ref& slot, WeakLoad kind) {
  LoadBarrier* const barrier = own_load_barrier();
  return barrier != nullptr ? barrier->load_weak(slot, kind) : load_ref(slot);
}

}  // namespace tessera::internals

constinit tessera_private_word tessera_private_gate = ~tessera_private_word{0};
constinit const uint8_t* const tessera_private_guarded = tessera::internals::guarded.data();

// A forked child may still read objects. Nothing is copied there any more, so an object with no
// copy can be used where it is.
[[gnu::nothrow]] tessera_private_word tessera_private_heal(const tessera_private_word* slot,
                                                           tessera_private_word value) {
  using namespace tessera::internals;
  if (is_forked_child()) return pack(load_header(unpack(value)).forwardee(unpack(value)));
  Ref& own_slot = *reinterpret_cast<Ref*>(const_cast<Word*>(slot));
  return static_cast<Word>(own_load_barrier()->heal(own_slot, Ref{value}));
}
