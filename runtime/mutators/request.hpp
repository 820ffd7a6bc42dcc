#pragma once

#include <tessera/runtime/mutators/mutator.hpp>

namespace tessera {

/// Records one request of the program: a unit of its throughput, and a sample of its latency. It
/// never collects. The first one of a heap starts a thread, and can throw ConfigurationError.
void record_request(Mutator& m, Clock::time_point due, Clock::time_point end);

/// Records its scope as a request. One that waited in a queue should give the time that it came.
class Request {
 public:
  explicit Request(Mutator& m, Clock::time_point due = Clock::now());
  ~Request() {
    if (!is_forked_child()) samples_.add(due_, Clock::now());
  }
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;

 private:
  RequestMeter::Samples& samples_;
  Clock::time_point due_;
};

}  // namespace tessera
