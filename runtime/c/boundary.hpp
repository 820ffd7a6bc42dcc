#pragma once

// What the functions of the C API share. No exception gets past `status_of` or `result_of`.

#include <tessera/runtime/c/c_thread.hpp>

namespace tessera::internals::c {

/// Both note the failure for tessera_last_status. The first is for a catch block.
tessera_status note_exception() noexcept;
tessera_status note_failure(tessera_status status, const char* message) noexcept;

template <class Work>
tessera_status status_of(Work&& work) noexcept try {
  work();
  return TESSERA_OK;
} catch (...) {
  return note_exception();
}

/// Zero if `work` fails.
template <class Work>
auto result_of(Work&& work) noexcept -> decltype(work()) try {
  return work();
} catch (...) {
  note_exception();
  return {};
}

/// The same, for work that gives a Ptr.
template <class Work>
tessera_ref ref_of(Work&& work) noexcept {
  return result_of([&] { return static_cast<tessera_ref>(work().ref()); });
}

inline void require(bool condition, const char* failure) {
  if (!condition) throw std::invalid_argument{failure};
}

inline Mutator& mutator_of(tessera_thread* thread) { return CThread::behind(thread).mutator(); }
inline Heap& heap_of(tessera_heap* heap) { return *reinterpret_cast<Heap*>(heap); }
inline Ref& slot_of(tessera_ref* slot) { return *reinterpret_cast<Ref*>(slot); }

inline Ptr<Object> any(tessera_ref value) {
  checks::is_current(Ref{value});
  return Ptr<Object>::from_ref(Ref{value});
}

inline Ptr<Object> object_in(tessera_ref value) {
  require(tessera_is_object(value), "an object is needed, and not null or a small integer");
  return any(value);
}

[[noreturn]] void refuse_type(tessera_ref value, std::string_view wanted);

/// Both throw unless the value is a T. The second lets null pass.
template <class T>
Ptr<T> as(tessera_ref value, std::string_view noun) {
  if (!any(value).is<T>()) refuse_type(value, noun);
  return any(value).cast<T>();
}

template <class T>
Ptr<T> as_optional(tessera_ref value, std::string_view noun) {
  return value == TESSERA_NULL ? nullptr : as<T>(value, noun);
}

/// Calls a C finalizer on the finalizer thread.
inline void call(tessera_finalizer finalizer, Mutator& m, Ref object, void* data) {
  CThread thread{m};
  finalizer(&thread, static_cast<tessera_ref>(object), data);
}

/// Gives the runtime's own types their tags. The first thread from C calls it, once.
void tag_own_types();

}  // namespace tessera::internals::c
