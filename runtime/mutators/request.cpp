#include <tessera/runtime/mutators/request.hpp>
#include <tessera/runtime/world/world.hpp>

namespace tessera {
namespace {

RequestMeter::Samples& samples_of(MutatorState& thread) {
  refuse_forked_child();
  if (!thread.requests) thread.requests = thread.world.requests().add_thread(thread.name());
  return *thread.requests;
}

}  // namespace

void record_request(Mutator& m, Clock::time_point due, Clock::time_point end) {
  samples_of(m.state()).add(due, end);
}

Request::Request(Mutator& m, Clock::time_point due) : samples_{samples_of(m.state())}, due_{due} {}

}  // namespace tessera
