#pragma once

#include <tessera/runtime/references/reference.hpp>

namespace tessera::internals {

class HandleTable;

namespace detail {

class WeakHandleBase {
 public:
  WeakHandleBase() = default;
  WeakHandleBase(Mutator& m, Ptr<Object> target);
  Ref read() const;

 private:
  struct Release {
    std::size_t handle;
    void operator()(HandleTable* table) const;
  };

  std::unique_ptr<HandleTable, Release> table_;
};

}  // namespace detail

/// A weak reference for native code: movable, and like a Global in where it may be used. It is as
/// weak as a phantom, so it still yields an object that waits for its finalizer. Making one may
/// collect.
template <class T>
class WeakHandle {
 public:
  WeakHandle() = default;
  WeakHandle(Mutator& m, Ptr<T> target) : base_{m, target} {}

  Ptr<T> get() const { return Ptr<T>::from_ref(base_.read()); }

 private:
  detail::WeakHandleBase base_;
};

template <AnyHandle H>
WeakHandle(Mutator&, const H&) -> WeakHandle<typename H::Target>;

}  // namespace tessera::internals
