#pragma once

#include <span>

#include <tessera/regions/errors.hpp>
#include <tessera/regions/object/address.hpp>
#include <tessera/regions/os/mapping.hpp>

namespace tessera::internals {

/// The slots behind one thread's Local roots.
class LocalStack {
 public:
  static constexpr std::size_t kCapacity = std::size_t{1} << 19;

  /// Roots the references that a call was given, for as long as the call lasts.
  class Frame : detail::NonCopyable {
   public:
    explicit Frame(LocalStack& stack) : stack_{stack}, first_{stack.top()} {}
    ~Frame() { stack_.pop_to(first_); }

    const Ref& add(Ref ref) { return *stack_.push(ref); }
    const Ref& operator[](std::size_t index) const { return first_[index]; }

   private:
    LocalStack& stack_;
    Ref* first_;
  };

  Ref* push(Ref value) {
    Ref* const slot = top_;
    if (slot == end_) [[unlikely]]
      overflow();
    *slot = value;
    top_ = slot + 1;
    return slot;
  }

  Ref* top() const { return top_; }
  void pop_to(Ref* slot) { top_ = slot; }
  std::span<Ref> slots() const { return {memory_.as<Ref>(), top_}; }

  /// For the inline code of the C API.
  Ref** top_address() { return &top_; }
  const Ref* end() const { return end_; }
  [[noreturn]] static void overflow() { fail("a thread has more than 524288 Local roots"); }

 private:
  Mapping memory_{kCapacity * sizeof(Ref), Mapping::Access::read_write};
  Ref* top_ = memory_.as<Ref>();
  Ref* end_ = top_ + kCapacity;
};

}  // namespace tessera::internals
