// These make numbers, strings, arrays and lists in the heap.

#include <string.h>

#include <tessera/workloads/scheme/context.h>

Value new_integer(Context* c, int64_t n) {
  if (fits_fixnum(n)) return fixnum(n);
  const Value integer = made(c, tessera_new(c->thread, types.integer));
  *(int64_t*)tessera_address(integer) = n;
  return integer;
}

Value new_real(Context* c, double x) {
  const Value real = made(c, tessera_new(c->thread, types.real));
  *(double*)tessera_address(real) = x;
  return real;
}

Value new_string(Context* c, const char* text, size_t length) {
  const Value string = made(c, tessera_new_array(c->thread, types.string, length));
  if (length != 0) memcpy(bytes_of(string), text, length);
  return string;
}

Value new_array_of(Context* c, tessera_array_type type, const Value* values, size_t count) {
  const size_t first = count < TESSERA_MAX_INITIAL_VALUES ? count : TESSERA_MAX_INITIAL_VALUES;
  const Value array = made(c, tessera_new_array_with(c->thread, type, count, values, first));
  for (size_t i = first; i < count; ++i) tessera_store(tessera_slots(array) + i, values[i]);
  return array;
}

Value new_list_of(Context* c, const Value* values, size_t count) {
  Value list = NIL;
  while (count != 0) list = cons(c, values[--count], list);
  return list;
}

Value joined_bytes(Context* c, tessera_array_type type, const Value* parts, size_t count) {
  size_t length = 0;
  for (size_t n = 0; n < count; ++n) length += tessera_length(parts[n]);
  const Value whole = made(c, tessera_new_array(c->thread, type, length));
  char* end = bytes_of(whole);
  for (size_t n = 0; n < count; ++n)
    end = mempcpy(end, bytes_of(parts[n]), tessera_length(parts[n]));
  return whole;
}
