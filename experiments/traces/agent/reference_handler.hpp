#pragma once

namespace tessera::traces {

/// Waits until the JVM's Reference Handler has queued every reference that was cleared. Until then
/// the JVM keeps those on a list that its collector links with no hook, and that no replay has.
/// The caller must not hold the recording's lock, which the handler's own hooks need.
void await_reference_handler();

}  // namespace tessera::traces
