#pragma once

#include <optional>

#include <tessera/runtime/threads/service_thread.hpp>
#include <tessera/runtime/world/world.hpp>

namespace tessera::internals {

/// A service thread that is attached to a heap. It answers safepoints as a mutator does, so no
/// pause is under way while its body runs, except where that sleeps or polls.
class CollectorThread {
 public:
  /// The name appears in events.
  CollectorThread(World& world, std::string name) : world_{world}, name_{std::move(name)} {}

  /// Throws ConfigurationError.
  void start(std::string_view which, std::function<void()> body) {
    self_.emplace(world_, name_).is_programs = false;
    thread_.start(which, world_.affinity(), [this, body = std::move(body)] {
      world_.attach(*self_);
      set_running_mutator(&*self_);
      body();
      set_running_mutator(nullptr);
      world_.detach(*self_);
    });
  }

  bool is(const MutatorState& thread) const { return self_ && &*self_ == &thread; }
  bool has_started() const { return thread_.has_started(); }
  void wake() { thread_.wake(); }
  void stop() { thread_.stop(); }
  bool is_stopping() const { return thread_.is_stopping(); }

  /// The rest is for the body.
  MutatorState& self() { return *self_; }
  void poll() { world_.safepoints().poll(*self_); }

  bool sleep(Duration timeout = Duration::max()) {
    const SafeScope safe{world_.safepoints(), *self_};
    return thread_.sleep(timeout);
  }

 private:
  World& world_;
  std::string name_;
  std::optional<MutatorState> self_;
  ServiceThread thread_;
};

}  // namespace tessera::internals
