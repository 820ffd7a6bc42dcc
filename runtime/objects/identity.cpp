#include <tessera/runtime/objects/identity.hpp>
#include <tessera/runtime/world/world.hpp>

namespace tessera {

std::uint64_t identity_hash(Ptr<Object> object) {
  checks::can_hold(object.ref());
  if (!is_object(object.ref())) return static_cast<Word>(object.ref());
  IdentityTable& identities = running_mutator()->world.regions().identities();
  // Both steps can be undone, so the hashes are as distinct as the numbers.
  const std::uint64_t spread = identities.identity_of(target_of(object.ref())) * 0x9e3779b97f4a7c15;
  return spread ^ spread >> 32;
}

}  // namespace tessera
