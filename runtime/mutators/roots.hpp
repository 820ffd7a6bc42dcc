#pragma once

#include <tessera/runtime/mutators/global_table.hpp>
#include <tessera/runtime/mutators/mutator.hpp>

namespace tessera {

/// A root for one scope of one thread. Making one never collects.
template <class T>
class Local : public Handle<Local<T>, T> {
 public:
  explicit Local(Mutator& mutator, Ptr<T> value = {})
      : owner_{mutator.state_}, slot_{owner_.locals.push(holdable(value))} {}

  ~Local() {
    checks::local_is_newest(owner_, slot_);
    owner_.locals.pop_to(slot_);
  }

  Local(const Local&) = delete;
  static void* operator new(std::size_t) = delete;
  static void* operator new[](std::size_t) = delete;

  Local& operator=(Ptr<T> value) {
    *slot_ = holdable(value);
    return *this;
  }

  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it stores the value, like any other
  Local& operator=(const Local& other) {
    *this = other.get();
    return *this;
  }

  Ref ref() const {
    checks::own_thread(owner_);
    return *slot_;
  }

 private:
  Ref holdable(Ptr<T> value) const {
    checks::own_thread(owner_);
    checks::can_hold(value.ref());
    return value.ref();
  }

  MutatorState& owner_;
  Ref* slot_;
};

template <AnyHandle H>
Local(Mutator&, const H&) -> Local<typename H::Target>;

namespace detail {
GlobalTable::Cell& new_global_cell(MutatorState& mutator);
}

/// A movable root that any attached thread may read and write. Any thread at all may move or
/// destroy one, but it must go before its heap. Making one never collects.
template <class T>
class Global : public Handle<Global<T>, T> {
 public:
  explicit Global(Mutator& mutator, Ptr<T> value = {})
      : cell_{&detail::new_global_cell(mutator.state_)} {
    *this = value;
  }

  /// Like one that was moved from, it reads as null and belongs to no heap.
  Global() = default;

  Global& operator=(Ptr<T> value) {
    if (!cell_) fail("this Global belongs to no heap; make it with Global{mutator, value}");
    checks::can_hold(value.ref());
    checks::own_table(*cell_->table);
    cell_->store(value.ref());
    return *this;
  }

  Global& operator=(std::nullptr_t) {
    if (cell_) *this = Ptr<T>{};
    return *this;
  }

  Ref ref() const {
    if (!cell_) return Ref::null;
    checks::own_table(*cell_->table);
    return load_ref(cell_->ref);
  }

 private:
  struct Release {
    void operator()(GlobalTable::Cell* cell) const { cell->table->release(*cell); }
  };

  std::unique_ptr<GlobalTable::Cell, Release> cell_;
};

template <AnyHandle H>
Global(Mutator&, const H&) -> Global<typename H::Target>;

}  // namespace tessera
