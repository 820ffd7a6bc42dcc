#pragma once

// References, small integers and errors. Names with `private` in them are for the inline code
// alone.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <tessera/config.h>

// NOLINTBEGIN(modernize-*): this is C

#ifdef __cplusplus
#define TESSERA_API extern "C" __attribute__((visibility("default")))
#else
#define TESSERA_API extern __attribute__((visibility("default")))
#endif
#define TESSERA_INLINE static inline __attribute__((always_inline))
#define TESSERA_UNLIKELY(condition) __builtin_expect((condition), 0)

/// What a slot holds: TESSERA_NULL, a small integer or an object. Equal means identical.
#if TESSERA_REFERENCE_BITS == 32
typedef uint32_t tessera_ref;
typedef int32_t tessera_int;
#else
typedef uint64_t tessera_ref;
typedef int64_t tessera_int;
#endif

#define TESSERA_NULL ((tessera_ref)0)

/// Any value with its low bit set is a small integer. The collector leaves the other bits alone, so
/// a language may divide them up as it likes.
#define TESSERA_INT_MAX ((tessera_int)((tessera_ref) - 1 >> 2))
#define TESSERA_INT_MIN (-TESSERA_INT_MAX - 1)

TESSERA_INLINE bool tessera_is_int(tessera_ref ref) { return (ref & 1) != 0; }
TESSERA_INLINE bool tessera_is_object(tessera_ref ref) { return (ref & 1) == 0 && ref != 0; }
TESSERA_INLINE tessera_ref tessera_from_int(tessera_int n) { return (tessera_ref)n << 1 | 1; }
TESSERA_INLINE tessera_int tessera_to_int(tessera_ref ref) { return (tessera_int)ref >> 1; }

/// In the checked build, this ends the process if the reference is stale.
TESSERA_API void tessera_private_check(tessera_ref value);

typedef enum tessera_status {
  TESSERA_OK,
  TESSERA_OUT_OF_MEMORY,      // the heap still works afterwards
  TESSERA_BAD_CONFIGURATION,  // a bad option, or the system refused a thread or a mapping
  TESSERA_INVALID_ARGUMENT,
  TESSERA_OUT_OF_RANGE,
  TESSERA_WRONG_STATE,  // such as leaving a monitor that the thread does not hold
  TESSERA_TIMED_OUT,
  TESSERA_FAILED,
} tessera_status;

/// The latest failure on this thread. Like errno, a success does not reset it.
TESSERA_API tessera_status tessera_last_status(void);
TESSERA_API const char* tessera_last_message(void);

/// Times are in nanoseconds, and moments are on CLOCK_MONOTONIC.
#define TESSERA_FOREVER INT64_MAX

typedef struct tessera_heap tessera_heap;

/// An attached thread. No other thread may use it.
typedef struct tessera_thread {
  size_t* private_cursor;
  const size_t* private_limit;  // zero asks the thread to stop
  size_t private_large_array;
  tessera_ref** private_roots_top;
  const tessera_ref* private_roots_end;
} tessera_thread;

// NOLINTEND(modernize-*)
