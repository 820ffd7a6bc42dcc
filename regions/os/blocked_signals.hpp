#pragma once

#include <csignal>
#include <initializer_list>

#include <tessera/regions/non_copyable.hpp>

namespace tessera::internals {

/// For a scope, these signals wait until this thread takes them. Those left at its end are dropped.
class BlockedSignals : detail::NonCopyable {
 public:
  BlockedSignals(std::initializer_list<int> numbers) {
    sigemptyset(&blocked_);
    for (const int number : numbers) sigaddset(&blocked_, number);
    pthread_sigmask(SIG_BLOCK, &blocked_, &before_);
  }
  ~BlockedSignals() {
    while (take({}).si_signo != 0) {
    }
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

  /// Its number is zero if none came in time.
  siginfo_t take(timespec patience) const {
    siginfo_t signal{};
    return sigtimedwait(&blocked_, &signal, &patience) > 0 ? signal : siginfo_t{};
  }

 private:
  sigset_t blocked_{};
  sigset_t before_{};
};

}  // namespace tessera::internals
