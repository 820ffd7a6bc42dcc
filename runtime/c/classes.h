#pragma once

// Interned strings, and classes that are defined at run time and unloaded when nothing needs them.
// docs/life-cycle.md has the rules. Here a text may lie in the heap.

#include <tessera/runtime/c/objects.h>

// NOLINTBEGIN(modernize-*): this is C

/// A string is an array of bytes, with no terminator.
TESSERA_API tessera_ref tessera_new_string(tessera_thread* thread, const char* text, size_t length);
/// The one string with this text, which must not be changed. It goes when nothing refers to it.
TESSERA_API tessera_ref tessera_intern(tessera_thread* thread, const char* text, size_t length);

/// Each list of names ends with a null, or is null.
typedef struct tessera_class_description {
  const char* name;
  const char* const* reference_fields;
  const char* const* number_fields;  // 64 bits each
  const char* const* static_references;
  const char* const* static_numbers;
  const char* const* string_constants;
  const char* const* class_constants;  // numbered after the strings
  tessera_finalizer finalizer;         // if null, the superclass's
  void* finalizer_data;
} tessera_class_description;

/// `parent` and `superclass` may be TESSERA_NULL.
TESSERA_API tessera_ref tessera_bootstrap_loader(tessera_thread* thread);
TESSERA_API tessera_ref tessera_new_loader(tessera_thread* thread, const char* name,
                                           tessera_ref parent);
TESSERA_API tessera_ref tessera_define_class(tessera_thread* thread, tessera_ref loader,
                                             const tessera_class_description* description,
                                             tessera_ref superclass);
/// These two give null if there is none.
TESSERA_API tessera_ref tessera_find_class(tessera_ref loader, const char* name);
TESSERA_API tessera_ref tessera_class_of(tessera_ref object);

TESSERA_API tessera_ref tessera_new_instance(tessera_thread* thread, tessera_ref type);
TESSERA_API tessera_ref tessera_new_instance_array(tessera_thread* thread, tessera_ref element,
                                                   size_t length);
TESSERA_API tessera_ref tessera_resolve_constant(tessera_thread* thread, tessera_ref type,
                                                 size_t index);

/// A field's offset from the tessera_address of an instance, also of a subclass.
TESSERA_API tessera_status tessera_reference_field(tessera_ref type, const char* name,
                                                   size_t* offset);
TESSERA_API tessera_status tessera_number_field(tessera_ref type, const char* name, size_t* offset);
/// A static's address, which lies in the heap.
TESSERA_API tessera_status tessera_static_reference(tessera_ref type, const char* name,
                                                    tessera_ref** slot);
TESSERA_API tessera_status tessera_static_number(tessera_ref type, const char* name,
                                                 uint64_t** number);

// NOLINTEND(modernize-*)
