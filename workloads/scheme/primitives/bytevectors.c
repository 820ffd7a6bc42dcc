// Bytevectors. A string holds its UTF-8 as it is, so converting between the two is copying.

#include <string.h>

#include <tessera/workloads/scheme/primitives/primitives.h>

static size_t size_of(Context* c, Value value) {
  return tessera_length(checked(c, value, TAG_BYTEVECTOR, "a bytevector"));
}

static char byte_in(Context* c, Value value) {
  if (!is_byte(value)) refuse(c, value, "an integer from 0 to 255");
  return (char)fixnum_in(value);
}

static Value blank_bytevector(Context* c, size_t length) {
  return made(c, tessera_new_array(c->thread, types.bytevector, length));
}

/// Copies the part of `x[0]` that the other arguments name to a new array.
static Value copy_as(Context* c, tessera_array_type type, const Value* x, size_t count,
                     size_t length) {
  const Range range = range_in(c, x, count, 1, length);
  const Value copy = made(c, tessera_new_array(c->thread, type, range.end - range.start));
  memcpy(bytes_of(copy), bytes_of(x[0]) + range.start, range.end - range.start);
  return copy;
}

PRIMITIVE(bytevector_p) { return boolean(has_tag(x[0], TAG_BYTEVECTOR)); }
PRIMITIVE(bytevector_length) { return new_integer(c, (int64_t)size_of(c, x[0])); }

PRIMITIVE(make_bytevector) {
  const char filler = byte_in(c, count == 2 ? x[1] : fixnum(0));
  const Value bytes = blank_bytevector(c, length_in(c, x[0]));
  if (filler != 0) memset(bytes_of(bytes), filler, tessera_length(bytes));
  return bytes;
}

PRIMITIVE(bytevector) {
  const Value bytes = blank_bytevector(c, count);
  for (size_t n = 0; n < count; ++n) bytes_of(bytes)[n] = byte_in(c, x[n]);
  return bytes;
}

PRIMITIVE(bytevector_ref) {
  const size_t index = index_in(c, x[1], size_of(c, x[0]));
  return fixnum((unsigned char)bytes_of(x[0])[index]);
}

PRIMITIVE(bytevector_set) {
  const size_t index = index_in(c, x[1], size_of(c, x[0]));
  bytes_of(x[0])[index] = byte_in(c, x[2]);
  return UNSPECIFIED;
}

PRIMITIVE(bytevector_copy) { return copy_as(c, types.bytevector, x, count, size_of(c, x[0])); }
PRIMITIVE(utf8_to_string) { return copy_as(c, types.string, x, count, size_of(c, x[0])); }

PRIMITIVE(string_to_utf8) {
  const size_t length = tessera_length(checked(c, x[0], TAG_STRING, "a string"));
  return copy_as(c, types.bytevector, x, count, length);
}

PRIMITIVE(bytevector_copy_into) {
  const size_t room = size_of(c, x[0]);
  const Range range = range_in(c, x, count, 3, size_of(c, x[2]));
  const size_t length = range.end - range.start;
  if (length > room) refuse(c, x[0], "room for all that it copies");
  const size_t at = index_in(c, x[1], room - length + 1);
  memmove(bytes_of(x[0]) + at, bytes_of(x[2]) + range.start, length);
  return UNSPECIFIED;
}

PRIMITIVE(bytevector_append) {
  for (size_t n = 0; n < count; ++n) size_of(c, x[n]);
  return joined_bytes(c, types.bytevector, x, count);
}

const Primitive bytevector_primitives[] = {
    {"bytevector?", 1, 1, bytevector_p},
    {"bytevector-length", 1, 1, bytevector_length},
    {"make-bytevector", 1, 2, make_bytevector},
    {"bytevector", 0, MANY, bytevector},
    {"bytevector-u8-ref", 2, 2, bytevector_ref},
    {"bytevector-u8-set!", 3, 3, bytevector_set},
    {"bytevector-copy", 1, 3, bytevector_copy},
    {"utf8->string", 1, 3, utf8_to_string},
    {"string->utf8", 1, 3, string_to_utf8},
    {"bytevector-copy!", 3, 5, bytevector_copy_into},
    {"bytevector-append", 0, MANY, bytevector_append},
    {NULL},
};
