#pragma once

// Reentrant monitors on objects. A thread that waits for one does so inside `blocking`, so entering
// and waiting may collect. An object is a root while its monitor is held or waited for. A Mutator
// that ends lets go of its monitors, and so does a finalizer. Misuse, such as leaving a monitor
// that the thread does not hold, throws std::logic_error.

#include <tessera/runtime/events/records.hpp>
#include <tessera/runtime/mutators/roots.hpp>

namespace tessera::internals {

void enter_monitor(Mutator& m, Ptr<Object> object);
void exit_monitor(Mutator& m, Ptr<Object> object);

/// Leaves the monitor, however often it was entered, until notified; then enters it again. False if
/// the time ran out first.
bool wait_on_monitor(Mutator& m, Ptr<Object> object, Duration timeout = Duration::max());
void notify_one(Mutator& m, Ptr<Object> object);
void notify_all(Mutator& m, Ptr<Object> object);

/// Holds an object's monitor for a scope.
class Synchronized {
 public:
  Synchronized(Mutator& m, Ptr<Object> object);
  ~Synchronized();
  Synchronized(const Synchronized&) = delete;
  Synchronized& operator=(const Synchronized&) = delete;

 private:
  Mutator& m_;
  std::uint64_t identity_;
};

}  // namespace tessera::internals
