#pragma once

// A Scheme value is a tessera_ref. Its small integers are divided up by their low bits:
//
//     ..01  a fixnum      0011  a character      0111  a constant      1011  a primitive
//
// TESSERA_NULL is no value. It marks a variable that has not been defined yet.

#include <tessera/runtime/tessera.h>

#define INLINE static inline __attribute__((always_inline))
#define UNLIKELY(condition) __builtin_expect((condition), 0)
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef tessera_ref Value;

enum { FIXNUM_PATTERN = 1, CHARACTER_PATTERN = 3, CONSTANT_PATTERN = 7, PRIMITIVE_PATTERN = 11 };

#define FALSE ((Value)(0 << 4 | CONSTANT_PATTERN))
#define TRUE ((Value)(1 << 4 | CONSTANT_PATTERN))
#define NIL ((Value)(2 << 4 | CONSTANT_PATTERN))
#define UNSPECIFIED ((Value)(3 << 4 | CONSTANT_PATTERN))
#define END_OF_FILE ((Value)(4 << 4 | CONSTANT_PATTERN))

typedef enum Tag {
  TAG_SYMBOL = TESSERA_TAG_STRING,  // the heap's interned strings, so unused ones are collected
  TAG_EPHEMERON = TESSERA_TAG_EPHEMERON,
  TAG_PAIR = TESSERA_FIRST_TAG,
  TAG_BOX,      // holds a variable that is assigned to, so that closures can copy all the others
  TAG_INTEGER,  // one that is too large for a fixnum
  TAG_REAL,
  TAG_PORT,
  TAG_STRING,
  TAG_VECTOR,
  TAG_RECORD,   // its type, and then its fields
  TAG_CLOSURE,  // where its code starts, and then the variables that it has captured
  TAG_BYTEVECTOR,
} Tag;

typedef struct Pair {
  Value car, cdr;
} Pair;

typedef struct Types {
  tessera_record_type pair, box, integer, real, port, standard_port;
  tessera_array_type string, bytevector, vector, record, closure;
} Types;

extern Types types;

/// Any number of calls has the effect of one. False if the runtime refused.
bool define_types(void);

INLINE Value boolean(bool truth) { return truth ? TRUE : FALSE; }

INLINE bool is_fixnum(Value value) { return (value & 3) == FIXNUM_PATTERN; }
INLINE bool fits_fixnum(int64_t n) { return n >= TESSERA_INT_MIN / 2 && n <= TESSERA_INT_MAX / 2; }
INLINE Value fixnum(int64_t n) { return (Value)n << 2 | FIXNUM_PATTERN; }
INLINE int64_t fixnum_in(Value value) { return (tessera_int)value >> 2; }

INLINE bool is_character(Value value) { return (value & 15) == CHARACTER_PATTERN; }
INLINE Value character(int byte) { return (Value)(unsigned char)byte << 4 | CHARACTER_PATTERN; }
INLINE char character_in(Value value) { return (char)(value >> 4); }

INLINE bool is_primitive(Value value) { return (value & 15) == PRIMITIVE_PATTERN; }

INLINE bool has_tag(Value value, Tag tag) {
  return !tessera_is_int(value) && tessera_tag(value) == tag;
}

INLINE bool is_array(Value value, tessera_array_type type) {
  return !tessera_is_int(value) && tessera_has_array_type(value, type);
}

INLINE bool is_pair(Value value) {
  return !tessera_is_int(value) && tessera_has_record_type(value, types.pair);
}
INLINE Pair* pair_in(Value pair) { return tessera_address(pair); }
INLINE Value car(Value pair) { return tessera_load(&pair_in(pair)->car); }
INLINE Value cdr(Value pair) { return tessera_load(&pair_in(pair)->cdr); }

INLINE Value element(Value array, size_t index) {
  return tessera_load(tessera_slots(array) + index);
}
/// Of a string, a symbol or a bytevector.
INLINE char* bytes_of(Value text) { return tessera_elements(text, 1); }

INLINE bool is_byte(Value value) { return is_fixnum(value) && (uint64_t)fixnum_in(value) < 256; }
INLINE bool is_exact(Value value) { return is_fixnum(value) || has_tag(value, TAG_INTEGER); }
INLINE bool is_number(Value value) { return is_exact(value) || has_tag(value, TAG_REAL); }

INLINE int64_t integer_in(Value exact) {
  return is_fixnum(exact) ? fixnum_in(exact) : *(int64_t*)tessera_address(exact);
}

INLINE double real_in(Value number) {
  return is_exact(number) ? (double)integer_in(number) : *(double*)tessera_address(number);
}
