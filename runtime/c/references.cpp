#include <tessera/runtime/c/boundary.hpp>

using namespace tessera::internals;
using namespace tessera::internals::c;

struct tessera_weak_handle {
  WeakHandle<Object> handle;
};

namespace {

using AnyEphemeron = Ephemeron<Object, Object>;

Ptr<ReferenceQueue> optional_queue(tessera_ref queue) {
  return as_optional<ReferenceQueue>(queue, "a queue");
}

Ptr<Reference> reference_in(tessera_ref value) { return as<Reference>(value, "a reference"); }

template <class Kind>
tessera_ref new_reference(tessera_thread* thread, tessera_ref target, tessera_ref queue) {
  return ref_of([&] { return mutator_of(thread).make<Kind>(any(target), optional_queue(queue)); });
}

}  // namespace

tessera_ref tessera_new_queue(tessera_thread* thread) {
  return ref_of([&] { return mutator_of(thread).make<ReferenceQueue>(); });
}

tessera_ref tessera_new_soft(tessera_thread* thread, tessera_ref target, tessera_ref queue) {
  return new_reference<Soft<Object>>(thread, target, queue);
}

tessera_ref tessera_new_weak(tessera_thread* thread, tessera_ref target, tessera_ref queue) {
  return new_reference<Weak<Object>>(thread, target, queue);
}

tessera_ref tessera_new_phantom(tessera_thread* thread, tessera_ref target, tessera_ref queue) {
  if (status_of([&] { as<ReferenceQueue>(queue, "a queue"); }) != TESSERA_OK) return TESSERA_NULL;
  return new_reference<Phantom<Object>>(thread, target, queue);
}

tessera_ref tessera_new_ephemeron(tessera_thread* thread, tessera_ref key, tessera_ref value,
                                  tessera_ref queue) {
  return ref_of([&] {
    return mutator_of(thread).make<AnyEphemeron>(any(key), any(value), optional_queue(queue));
  });
}

tessera_ref tessera_new_reference(tessera_thread* thread, tessera_record_type type,
                                  tessera_ref target, tessera_ref queue) {
  return ref_of([&] {
    const TypeId id{type.private_id};
    const Role role = layout_of(id).role;
    require(role >= Role::soft, "this type is not from tessera_define_reference");
    Mutator& m = mutator_of(thread);
    const Local held_target{m, any(target)};
    const Local held_queue{m, optional_queue(queue)};
    const Ref made = m.make_of_type(id);
    const checks::Construction construction{target_of(made)};
    void* const base = pointer_to(target_of(made));
    if (role == Role::soft) ::new (base) Soft<Object>{held_target, held_queue};
    if (role == Role::weak) ::new (base) Weak<Object>{held_target, held_queue};
    if (role == Role::phantom) ::new (base) Phantom<Object>{held_target, held_queue};
    return Ptr<Object>::from_ref(made);
  });
}

// By the role, so that this also reads the references that C++ has made.
tessera_ref tessera_reference_get(tessera_ref reference) {
  return ref_of([&]() -> Ptr<Object> {
    const Ref checked = reference_in(reference).ref();
    const Role role = load_header(target_of(checked)).layout().role;
    if (role == Role::soft) return Ptr<Soft<Object>>::from_ref(checked)->get();
    if (role == Role::weak) return Ptr<Weak<Object>>::from_ref(checked)->get();
    if (role == Role::ephemeron) return Ptr<AnyEphemeron>::from_ref(checked)->key();
    return nullptr;
  });
}

tessera_ref tessera_ephemeron_value(tessera_ref ephemeron) {
  return ref_of([&] {
    const Ref checked = as<EphemeronReference>(ephemeron, "an ephemeron").ref();
    return Ptr<AnyEphemeron>::from_ref(checked)->value();
  });
}

bool tessera_refers_to(tessera_ref reference, tessera_ref target) {
  return result_of([&] { return reference_in(reference)->refers_to(any(target)); });
}

tessera_status tessera_reference_clear(tessera_ref reference) {
  return status_of([&] { reference_in(reference)->clear(); });
}

bool tessera_reference_enqueue(tessera_ref reference) {
  return result_of([&] { return reference_in(reference)->enqueue(); });
}

tessera_ref tessera_queue_poll(tessera_ref queue) {
  return ref_of([&] { return as<ReferenceQueue>(queue, "a queue")->poll(); });
}

tessera_ref tessera_queue_wait(tessera_thread* thread, tessera_ref queue, int64_t timeout) {
  return ref_of([&] {
    return wait_for_reference(mutator_of(thread), as<ReferenceQueue>(queue, "a queue"),
                              Duration{timeout});
  });
}

tessera_status tessera_weak_handle_create(tessera_thread* thread, tessera_ref target,
                                          tessera_weak_handle** handle) {
  *handle = nullptr;
  return status_of([&] { *handle = new tessera_weak_handle{{mutator_of(thread), any(target)}}; });
}

void tessera_weak_handle_destroy(tessera_weak_handle* handle) { delete handle; }

tessera_ref tessera_weak_handle_get(const tessera_weak_handle* handle) {
  return ref_of([&] { return handle->handle.get(); });
}

tessera_status tessera_register_cleanup(tessera_thread* thread, tessera_ref object,
                                        tessera_cleanup action, void* data) {
  return status_of([&] {
    require(action != nullptr, "a cleanup action needs a function");
    register_cleanup(mutator_of(thread), object_in(object), [=](Mutator& m) {
      CThread finalizer_thread{m};
      action(&finalizer_thread, data);
    });
  });
}

tessera_status tessera_wait_for_finalizers(tessera_thread* thread, int64_t timeout) {
  if (result_of([&] { return wait_for_finalizers(mutator_of(thread), Duration{timeout}); }))
    return TESSERA_OK;
  return note_failure(TESSERA_TIMED_OUT, "some finalizers have not run yet");
}

void tessera_stop_finalizers(tessera_heap* heap) {
  status_of([&] { heap_of(heap).stop_finalizers(); });
}
