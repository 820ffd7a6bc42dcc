#include <tessera/runtime/references/references.hpp>
#include <tessera/runtime/references/weak_handle.hpp>

namespace tessera::internals::detail {

using Link = InternalReference<Role::phantom>;

WeakHandleBase::WeakHandleBase(Mutator& m, Ptr<Object> target) {
  HandleTable& table = m.state().world.parts().references->handles();
  table_ = {&table, Release{table.add(m, m.make<Link>(target))}};
  table.native_holders().fetch_add(1, std::memory_order_relaxed);
}

Ref WeakHandleBase::read() const {
  return table_ ? (*table_)[table_.get_deleter().handle].cast<Link>()->get().ref() : Ref::null;
}

void WeakHandleBase::Release::operator()(HandleTable* table) const {
  if (is_forked_child()) return;
  table->abandon(handle);
  table->native_holders().fetch_sub(1, std::memory_order_relaxed);
}

}  // namespace tessera::internals::detail
