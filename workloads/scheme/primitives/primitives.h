#pragma once

// The procedures that are written in C. Their arguments lie on the Scheme stack, so they are roots.

#include <tessera/workloads/scheme/context.h>

#define MANY SIZE_MAX

typedef struct Primitive {
  const char* name;
  size_t least, most;  // arguments
  Value (*run)(Context* c, Value* arguments, size_t count);
} Primitive;

#define PRIMITIVE(name)                                                                   \
  static Value name(Context* c __attribute__((unused)), Value* x __attribute__((unused)), \
                    size_t count __attribute__((unused)))

/// Each ends with a null name.
extern const Primitive number_primitives[], text_primitives[], data_primitives[], port_primitives[],
    system_primitives[], bytevector_primitives[];
static const Primitive* const primitive_groups[] = {number_primitives, text_primitives,
                                                    data_primitives,   port_primitives,
                                                    system_primitives, bytevector_primitives};

INLINE Value primitive_value(size_t group, size_t index) {
  return (Value)(index << 8 | group << 4 | PRIMITIVE_PATTERN);
}

INLINE const Primitive* primitive_in(Value value) {
  return &primitive_groups[value >> 4 & 15][value >> 8];
}

INLINE bool takes(const Primitive* primitive, size_t count) {
  return count >= primitive->least && count <= primitive->most;
}

/// These two give their argument back, or raise an error.
INLINE Value checked(Context* c, Value value, Tag tag, const char* noun) {
  if (UNLIKELY(!has_tag(value, tag))) refuse(c, value, noun);
  return value;
}

INLINE size_t index_in(Context* c, Value index, size_t end) {
  if (UNLIKELY(!is_exact(index) || (size_t)integer_in(index) >= end))
    raise_error(c, index, "%s needs an index from 0 and below %zu, and was given", c->who, end);
  return (size_t)integer_in(index);
}

typedef struct Range {
  size_t start, end;
} Range;

/// The part of an array that the optional start and end among the arguments name, from `x[first]`.
INLINE Range range_in(Context* c, const Value* x, size_t count, size_t first, size_t length) {
  const size_t end = count > first + 1 ? index_in(c, x[first + 1], length + 1) : length;
  return (Range){count > first ? index_in(c, x[first], end + 1) : 0, end};
}

INLINE size_t length_in(Context* c, Value length) {
  if (!is_exact(length) || integer_in(length) < 0) refuse(c, length, "a length");
  return (size_t)integer_in(length);
}

INLINE bool is_record_of(Value value, Value type) {
  return is_array(value, types.record) && element(value, 0) == type;
}

/// A copy of a string in the context's buffer, with a zero after it.
const char* native_text(Context* c, Value string);

typedef enum Order { LESS, EQUAL, GREATER, UNORDERED } Order;

Order compare_numbers(Context* c, Value x, Value y);
Value arithmetic(Context* c, Operation operation, Value x, Value y);
