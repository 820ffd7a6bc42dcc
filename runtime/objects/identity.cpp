#include <tessera/runtime/objects/identity.hpp>
#include <tessera/runtime/world/world.hpp>

namespace tessera::internals {

std::uint64_t identity_hash(Ptr<Object> object) {
  checks::can_hold(object.ref());
  if (!is_object(object.ref())) return static_cast<Word>(object.ref());
  RegionTable& regions = running_mutator()->world.regions();
  const Address address = target_of(object.ref());
  const auto [identity, is_new] = regions.identities().identity_of(address);
  // The next young pause must move or drop the entry.
  if (is_new && regions.load_kind(regions.geometry().index_of(address)) != RegionKind::old)
    ThreadLog::charge(WriteBarrier::kSlotsPerHash);
  // Both steps can be undone, so the hashes are as distinct as the numbers.
  const std::uint64_t spread = identity * 0x9e3779b97f4a7c15;
  return spread ^ spread >> 32;
}

}  // namespace tessera::internals
