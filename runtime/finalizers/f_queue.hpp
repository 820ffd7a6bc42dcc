#pragma once

#include <memory>
#include <optional>

#include <tessera/regions/non_copyable.hpp>
#include <tessera/runtime/threads/signal.hpp>

namespace tessera::internals {

/// The handles of the objects whose finalizers are due. Collectors push without a lock, so they
/// never wait for the finalizer thread, which may have no core. One thread at a time may push, and
/// one may pop.
class FQueue : detail::NonCopyable {
 public:
  FQueue();
  ~FQueue();

  void push(std::size_t handle);
  std::optional<std::size_t> pop();

  /// The one that was popped last has been run, or never will be.
  void finish_one() { finished_.raise(); }

  std::uint64_t queued() const { return queued_.load(); }
  std::uint64_t finished() const { return finished_.count(); }
  std::size_t backlog() const {
    const std::uint64_t done = finished();  // first, so that it cannot pass the other count
    return queued() - done;
  }

  Signal& arrivals() { return arrivals_; }
  Signal& departures() { return finished_; }

 private:
  struct Handles;
  std::unique_ptr<Handles> handles_;
  std::atomic<std::uint64_t> queued_ = 0;
  Signal arrivals_;
  Signal finished_;
};

}  // namespace tessera::internals
