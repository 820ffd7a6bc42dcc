#pragma once

// What keeps an object alive, for the traversals that inspect a stopped world.

#include <tessera/runtime/classes/classes.hpp>
#include <tessera/runtime/world/pause.hpp>

namespace tessera::internals {

/// One pause, whose time counts as a phase of this name. `work` must not throw.
void inspect(Mutator& m, std::string_view phase, const std::function<void(Pause&)>& work);

struct Root {
  const Ref* slot = nullptr;  // null for one of the host's
  Ref object = Ref::null;
  RootKind kind = RootKind::local;
  const std::string& name;  // such as `thread "main"`; it may be empty
  std::size_t thread = 0;   // of a Local, among the pause's mutators
};

/// Each root that holds an object.
void for_each_root(World& world, Pause& pause, const std::function<void(const Root&)>& use);

enum class Link : std::uint8_t {
  strong,
  soft,
  finalizer,
  ephemeron_value,  // it is as strong as the ephemeron's key
  weak,             // it keeps nothing
};

/// That of its layout, but an object that is due to be finalized is still held for its finalizer.
Role role_of(TypeId type);

/// How a slot of this object holds its target.
Link link_of(const World& world, Address object, Header header, Address slot);

/// While references are being cleared, some still point to what marking has found dead.
bool is_known_dead(World& world, Address object);

/// Its type's name, or for a class or a loader, its own.
std::string label_of(Address object);

/// Such as "static last", for a slot in one of a class's arrays.
std::string member_name(Ptr<Class> owner, Address array, Address slot);

}  // namespace tessera::internals
