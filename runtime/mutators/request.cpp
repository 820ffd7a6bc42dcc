#include <tessera/runtime/mutators/request.hpp>
#include <tessera/runtime/world/world.hpp>

namespace tessera::internals {
namespace {

/// Gives the thread its samples, if this is its first request.
MutatorState& metered(MutatorState& thread) {
  refuse_forked_child();
  if (!thread.requests) thread.requests = thread.world.requests().add_thread(thread.name());
  return thread;
}

void add_sample(MutatorState& thread, Clock::time_point due, Clock::time_point began,
                Clock::time_point end) {
  thread.requests->add(due, began, end, thread.monitor_waits.take_since(began));
}

}  // namespace

void record_request(Mutator& m, Clock::time_point due, Clock::time_point began,
                    Clock::time_point end) {
  add_sample(metered(m.state()), due, began, end);
}

void record_request(Mutator& m, Clock::time_point due, Clock::time_point end) {
  MutatorState& thread = metered(m.state());
  add_sample(thread, due, std::max(due, thread.requests->last_end()), end);
}

Request::Request(Mutator& m) : thread_{metered(m.state())} {}
Request::Request(Mutator& m, Clock::time_point due) : thread_{metered(m.state())}, due_{due} {}

Request::~Request() {
  if (!is_forked_child()) add_sample(thread_, due_, began_, Clock::now());
}

}  // namespace tessera::internals
