#pragma once

#include <new>

#include <tessera/runtime/mutators/managed_type.hpp>
#include <tessera/runtime/world/collector.hpp>
#include <tessera/runtime/world/mutator_state.hpp>

namespace tessera::internals {

template <class H>
using TargetOf = typename std::remove_cvref_t<H>::Target;

template <class H>
concept ArrayHandle = AnyHandle<std::remove_cvref_t<H>> && kIsArray<TargetOf<H>>;

/// An argument that lies in the heap is read only once all have been evaluated. By then another
/// one, such as a call that returns a Ptr, may have moved it.
template <class... Args>
void check_arguments(const std::remove_reference_t<Args>&... args) {
  if constexpr ((kIsPtr<Args> || ...)) {
    static_assert(!(kIsField<std::remove_cvref_t<Args>> || ...),
                  "beside a temporary Ptr, pass `field.get()` or a Local rather than a Field");
    (checks::outside_heap(&args), ...);
  }
}

/// Attaches the calling thread to a heap for its lifetime. Every public member may collect, which
/// makes all of this thread's Ptrs stale. The Ptrs passed to the call itself are kept safe.
class Mutator {
 public:
  /// Takes a Heap. The name appears in events.
  explicit Mutator(World& world, std::string name = {});
  ~Mutator();
  Mutator(const Mutator&) = delete;
  Mutator& operator=(const Mutator&) = delete;

  /// Constructs a T from the arguments. Throws OutOfMemory, as the next two do.
  template <class T, std::copy_constructible... Args>
  [[gnu::always_inline]] Ptr<T> make(Args... args) {
    return make_from_values<T>(by_value(args)...);
  }

  /// The same, for when a Local, a Global or a Field keeps the arguments from being copied.
  template <class T, class... Args>
    requires(!(std::copy_constructible<std::decay_t<Args>> && ...))
  [[gnu::always_inline]] Ptr<T> make(Args&&... args) {
    check_arguments<Args...>(args...);
    return make_from_values<T>(by_value(args)...);
  }

  /// An array of zeroes or null references.
  template <class E>
  Ptr<Array<E>> make_array(std::size_t length) {
    checks::may_collect(state_);
    const Address array = try_new_array<E>(length);
    return Ptr<Array<E>>::from_ref(array != 0 ? ref_to(array)
                                              : new_array_slowly(type_of<Array<E>>(), length));
  }

  /// A shallow copy of an object or an array.
  template <AnyHandle H, class T = typename H::Target>
  Ptr<T> clone(const H& original) {
    const Ref source = original.ref();
    checks::may_collect(state_);
    if constexpr (kIsArray<T>) {
      if (const Address copy = try_clone_array(*pointer_to<T>(target_of(source)))) {
        return Ptr<T>::from_ref(ref_to(copy));
      }
    }
    return Ptr<T>::from_ref(clone_slowly(source));
  }

  /// Like memmove. This and `fill` poll as they go, and throw std::out_of_range.
  template <ArrayHandle To, ArrayHandle From>
    requires std::same_as<TargetOf<To>, TargetOf<From>>
  void copy(To&& to, std::size_t to_index, From&& from, std::size_t from_index, std::size_t count) {
    check_arguments<To, From>(to, from);
    copy_elements(to.ref(), to_index, from.ref(), from_index, count);
  }

  template <ArrayHandle To, class Value>
  void fill(To&& to, std::size_t index, std::size_t count, Value&& value) {
    check_arguments<To, Value>(to, value);
    using Element = typename TargetOf<To>::Element;
    if constexpr (kIsField<Element>) {
      fill_references(to.ref(), index, count, Ptr<typename Element::Target>{value}.ref());
    } else {
      static_assert(std::is_trivially_copyable_v<Element>,
                    "a struct with Fields has no value outside the heap: use a loop");
      const auto element = static_cast<Element>(value);
      fill_data(to.ref(), index, count, [&](std::byte* first, std::size_t length) {
        std::fill_n(reinterpret_cast<Element*>(first), length, element);
      });
    }
  }

  /// Lets a pause go ahead. Long loops that do not allocate must call it.
  void poll() {
    checks::may_collect(state_);
    if (state_.limit.load(std::memory_order_relaxed) == 0) [[unlikely]]
      answer_requests();
  }

  /// Runs `wait`, which must not touch this heap. Collections go ahead without this thread.
  template <class Wait>
  decltype(auto) blocking(Wait&& wait) {
    const BlockingScope scope{state_};
    return std::forward<Wait>(wait)();
  }

  void collect(Collection collection = Collection::full);

  /// For the layers above: a zeroed object of a type that is known only at run time, and this
  /// thread's state, which does not collect.
  Ref make_of_type(TypeId type, std::size_t length = 0);
  MutatorState& state() {
    checks::own_thread(state_);
    return state_;
  }

  /// From this size on, an array takes the slow path.
  std::size_t inline_array_limit() const { return inline_array_limit_; }

  /// What `blocking` is made of, for a caller that cannot wrap its wait in a function.
  class BlockingScope : detail::NonCopyable {
   public:
    explicit BlockingScope(MutatorState& state);
    ~BlockingScope();

   private:
    MutatorState& state_;
  };

 private:
  /// A reference among `make`'s arguments, free of the stamp that the call itself makes stale.
  template <class T>
  struct RefArgument {
    Ref ref;
  };

  template <class Arg>
  static auto by_value(const Arg& arg) {
    if constexpr (AnyHandle<Arg>) {
      return RefArgument<typename Arg::Target>{arg.ref()};
    } else {
      return arg;
    }
  }

  template <class T>
  static Ptr<T> as_argument(RefArgument<T> value) {
    return Ptr<T>::from_ref(value.ref);
  }
  static auto as_argument(auto value) { return value; }

  template <class T>
  static Ref* ref_in(RefArgument<T>& value) {
    return &value.ref;
  }
  static Ref* ref_in(auto& /*value*/) { return nullptr; }

  /// Zero if the slow path is needed.
  Address try_bump(TypeId type, std::size_t size) {
    const Address object = state_.tlab.cursor;
    if (object + size > state_.limit.load(std::memory_order_relaxed) || type == TypeId::none)
        [[unlikely]] {
      return 0;
    }
    if (object == 0) __builtin_unreachable();
    state_.tlab.cursor = object + size;
    header_at(object) = Header{type};
    __builtin_prefetch(pointer_to(object + Tlab::kZeroingStep));
    return object;
  }

  template <class T, class... Values>
  [[gnu::always_inline]] Ptr<T> make_from_values(Values... values) {
    static_assert(!kIsArray<T>, "use make_array");
    checks::may_collect(state_);
    const Address object =
        try_bump(detail::known_type<T>.load(std::memory_order_acquire), record_size(sizeof(T)));
    const Ptr<T> made = object != 0 ? construct<T>(object, values...) : make_slowly<T>(values...);
    if constexpr (Finalizable<T>) return Ptr<T>::from_ref(register_finalizable(made.ref()));
    return made;
  }

  template <class T, class... Values>
  [[gnu::noinline]] Ptr<T> make_slowly(Values... values) {
    const std::array<Ref*, sizeof...(Values)> references{ref_in(values)...};
    const Address object = new_small_object(type_of<T>(), record_size(sizeof(T)), references);
    return construct<T>(object, values...);
  }

  template <class T, class... Values>
  [[gnu::always_inline]] static Ptr<T> construct(Address object, Values... values) {
    {
      const checks::Construction construction{object};
      ::new (pointer_to(object)) T(as_argument(values)...);
    }
    return Ptr<T>::from_ref(ref_to(object));
  }

  template <class E>
  Address try_new_array(std::size_t length) {
    if (length > kMaxRecordSize || Array<E>::size_for(length) >= inline_array_limit_) return 0;
    const Address array = try_bump(detail::known_type<Array<E>>.load(std::memory_order_acquire),
                                   Array<E>::size_for(length));
    if (array != 0) array_length(array) = static_cast<Word>(length);
    return array;
  }

  template <class E>
  Address try_clone_array(Array<E>& source) {
    if constexpr (HasFields<E>) return 0;
    // An array of a class's instances has a type of its own.
    const TypeId plain_type = detail::known_type<Array<E>>.load(std::memory_order_relaxed);
    if (kIsField<E> && load_header(address_of(&source)).type() != plain_type) return 0;
    const std::size_t length = source.size();
    const Address copy = try_new_array<E>(length);
    if (copy == 0) return 0;
    const Address elements = copy + Array<E>::kElementsOffset;
    if constexpr (kIsField<E>) {
      access::copy_to_new({&slot_at(elements), length}, reinterpret_cast<Ref*>(source.data()));
    } else if constexpr (!HasFields<E>) {
      std::memcpy(pointer_to(elements), source.data(), length * sizeof(E));
    }
    return copy;
  }

  // In mutator.cpp.
  void answer_requests();
  void restore_limit();
  Address new_small_object(TypeId type, std::size_t size, std::span<Ref* const> references = {});
  void refill(std::size_t size);
  Range allocate(MemoryRequest request);

  /// Throws the error, and puts it on record, since the program may catch it and say nothing.
  [[noreturn]] void refuse(const OutOfMemory& error);
  Ref register_finalizable(Ref object);

  // In bulk_operations.cpp.
  Ref new_array_slowly(TypeId type, std::size_t length);
  Ref new_large_array(TypeId type, std::size_t length);
  Ref clone_slowly(Ref original);
  void copy_elements(Ref to, std::size_t to_index, Ref from, std::size_t from_index,
                     std::size_t count);
  void fill_references(Ref to, std::size_t index, std::size_t count, Ref value);
  void fill_data(Ref to, std::size_t index, std::size_t count,
                 const std::function<void(std::byte*, std::size_t)>& fill_chunk);

  MutatorState state_;
  std::size_t inline_array_limit_ = kMaxRecordSize;
};

}  // namespace tessera::internals
