#pragma once

#include <tessera/runtime/mutators/mutator.hpp>

namespace tessera::internals {

/// Records one request of the program: a unit of its throughput, and a sample of its latency. It
/// never collects. The first one of a heap starts a thread, and can throw ConfigurationError.
void record_request(Mutator& m, Clock::time_point due, Clock::time_point began,
                    Clock::time_point end);

/// The same, for one that began when it was due, or when the thread's last request had ended.
void record_request(Mutator& m, Clock::time_point due, Clock::time_point end);

/// Records its scope as a request. One that waited in a queue should give the time that it came.
class Request {
 public:
  explicit Request(Mutator& m);
  Request(Mutator& m, Clock::time_point due);
  ~Request();
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;

 private:
  MutatorState& thread_;
  Clock::time_point began_ = Clock::now();
  Clock::time_point due_ = began_;
};

}  // namespace tessera::internals
