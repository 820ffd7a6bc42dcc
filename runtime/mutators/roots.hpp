#pragma once

#include <tessera/runtime/mutators/mutator.hpp>
#include <tessera/runtime/roots/host_root_table.hpp>

namespace tessera::internals {

/// A root for one scope of one thread. Making one never collects.
template <class T>
class Local : public Methods<Local<T>, T> {
 public:
  explicit Local(Mutator& mutator, Ptr<T> value = {})
      : owner_{mutator.state()}, slot_{owner_.locals.push(holdable(value))} {}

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

  const Ref& slot() const { return *slot_; }

  friend void swap(Local& a, Local& b) noexcept { std::swap(*a.slot_, *b.slot_); }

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
GlobalTable::Cell& new_global_cell(MutatorState& mutator, RootKind kind);
}

/// A movable root that any attached thread may read and write. Any thread at all may move or
/// destroy one, but it must go before its heap. Making one never collects.
template <class T>
class Global : public Methods<Global<T>, T> {
 public:
  /// The kind is what `why_alive` calls this root. Pins are made by Pin.
  explicit Global(Mutator& mutator, Ptr<T> value = {}, RootKind kind = RootKind::handle)
      : cell_{&detail::new_global_cell(mutator.state(), kind)} {
    *this = value;
  }

  /// Like one that was moved from, it reads as null and belongs to no heap.
  Global() = default;
  Global(Global&&) noexcept = default;
  Global& operator=(Global&&) noexcept = default;
  ~Global() = default;

  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it stores the value, like any other
  Global& operator=(const Global& other) {
    *this = other.get();
    return *this;
  }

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
    return access::load(cell_->ref);
  }

  /// For collectors and iterators.
  const Ref& slot() const { return cell_->ref; }

 private:
  struct Release {
    void operator()(GlobalTable::Cell* cell) const { cell->table->release(*cell); }
  };

  std::unique_ptr<GlobalTable::Cell, Release> cell_;
};

template <AnyHandle H>
Global(Mutator&, const H&) -> Global<typename H::Target>;

/// A root that keeps its object where it is, so that native code may use its address, also inside
/// `blocking`. Collections go ahead, and leave just that object alone.
template <class T>
class Pin {
 public:
  Pin(Mutator& mutator, Ptr<T> object)
      : root_{mutator, object, RootKind::pin}, address_{object ? &*object : nullptr} {}

  T* address() const { return address_; }
  Ptr<T> get() const { return root_; }

 private:
  Global<T> root_;
  T* address_;
};

template <AnyHandle H>
Pin(Mutator&, const H&) -> Pin<typename H::Target>;

/// A function, for a host to register and call later, with the object that it needs as a root.
template <class T>
class Callback {
 public:
  Callback(Mutator& mutator, Ptr<T> object, std::function<void(Mutator&, Ptr<T>)> function)
      : object_{mutator, object, RootKind::callback}, function_{std::move(function)} {}

  void operator()(Mutator& mutator) const { function_(mutator, object_); }

 private:
  Global<T> object_;
  std::function<void(Mutator&, Ptr<T>)> function_;
};

/// Makes roots of a host's own stacks and tables, whose slots need no barrier. Each pause calls
/// `scan` once, on any thread, while all attached threads stand still. It must not throw, wait or
/// use the heap.
class HostRoots {
 public:
  /// It never collects. The name is what `why_alive` calls these roots.
  HostRoots(Mutator& m, std::string name, std::function<void(RootVisitor&)> scan);
  /// For any thread that is not running in another heap, before this one ends.
  ~HostRoots();
  HostRoots(const HostRoots&) = delete;
  HostRoots& operator=(const HostRoots&) = delete;

 private:
  World& world_;
  HostRootTable::Place place_;
};

}  // namespace tessera::internals
