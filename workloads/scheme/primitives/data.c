// Pairs, vectors, records and ephemerons.

#include <string.h>

#include <tessera/workloads/scheme/primitives/primitives.h>

static uint64_t bits_of_boxed(Value number) {
  uint64_t bits = 0;
  memcpy(&bits, tessera_address(number), sizeof bits);
  return bits;
}

static bool is_boxed_number(Value value) {
  return has_tag(value, TAG_INTEGER) || has_tag(value, TAG_REAL);
}

/// Whether equal? goes by its bytes, and eqv? does not.
static bool is_made_of_bytes(Value value) {
  return has_tag(value, TAG_STRING) || has_tag(value, TAG_BYTEVECTOR);
}

PRIMITIVE(eqv_p) {
  return boolean(x[0] == x[1] || (is_boxed_number(x[0]) && has_tag(x[1], tessera_tag(x[0])) &&
                                  bits_of_boxed(x[0]) == bits_of_boxed(x[1])));
}

/// What equal? says of a value that has no parts.
PRIMITIVE(same_atom_p) {
  if (!is_made_of_bytes(x[0])) return eqv_p(c, x, count);
  return boolean(has_tag(x[1], tessera_tag(x[0])) && tessera_length(x[0]) == tessera_length(x[1]) &&
                 memcmp(bytes_of(x[0]), bytes_of(x[1]), tessera_length(x[0])) == 0);
}

/// Text, bytes and numbers hash by their contents, and any other object by its identity.
PRIMITIVE(hash_atom) {
  uint64_t hash = x[0];
  if (is_made_of_bytes(x[0]) || has_tag(x[0], TAG_SYMBOL)) {
    hash = 0;
    for (size_t n = 0; n < tessera_length(x[0]); ++n)
      hash = hash * 131 + (unsigned char)bytes_of(x[0])[n];
  } else if (is_number(x[0])) {
    hash = is_exact(x[0]) ? (uint64_t)integer_in(x[0]) : bits_of_boxed(x[0]);
  } else if (tessera_is_object(x[0])) {
    hash = tessera_identity_hash(x[0]);
  }
  return fixnum((int64_t)((hash ^ hash >> 32) * 0x9e3779b97f4a7c15 >> 36));
}

PRIMITIVE(hash_identity) {
  if (!is_made_of_bytes(x[0])) return hash_atom(c, x, count);
  return fixnum((int64_t)(tessera_identity_hash(x[0]) * 0x9e3779b97f4a7c15 >> 36));
}

PRIMITIVE(procedure_p) { return boolean(is_primitive(x[0]) || has_tag(x[0], TAG_CLOSURE)); }
PRIMITIVE(list) { return new_list_of(c, x, count); }

PRIMITIVE(set_car) {
  tessera_store(&pair_in(checked(c, x[0], TAG_PAIR, "a pair"))->car, x[1]);
  return UNSPECIFIED;
}

PRIMITIVE(set_cdr) {
  tessera_store(&pair_in(checked(c, x[0], TAG_PAIR, "a pair"))->cdr, x[1]);
  return UNSPECIFIED;
}

static size_t vector_size(Context* c, Value value) {
  return tessera_length(checked(c, value, TAG_VECTOR, "a vector"));
}

PRIMITIVE(vector) { return new_array_of(c, types.vector, x, count); }
PRIMITIVE(vector_length) { return new_integer(c, (int64_t)vector_size(c, x[0])); }

PRIMITIVE(vector_set) {
  const size_t index = index_in(c, x[1], vector_size(c, x[0]));
  tessera_store(tessera_slots(x[0]) + index, x[2]);
  return UNSPECIFIED;
}

PRIMITIVE(vector_fill) {
  tessera_fill(c->thread, x[0], 0, vector_size(c, x[0]), x[1]);
  return UNSPECIFIED;
}

// The next two keep the new vector in the place of an argument that they are done with.
PRIMITIVE(make_vector) {
  const size_t length = length_in(c, x[0]);
  x[0] = made(c, tessera_new_array(c->thread, types.vector, length));
  tessera_fill(c->thread, x[0], 0, length, count == 2 ? x[1] : FALSE);
  return x[0];
}

PRIMITIVE(vector_copy) {
  const size_t length = vector_size(c, x[0]);
  if (count == 1) return made(c, tessera_clone(c->thread, x[0]));
  const Range range = range_in(c, x, count, 1, length);
  x[1] = made(c, tessera_new_array(c->thread, types.vector, range.end - range.start));
  tessera_copy(c->thread, x[1], 0, x[0], range.start, range.end - range.start);
  return x[1];
}

PRIMITIVE(record) { return new_array_of(c, types.record, x, count); }
PRIMITIVE(record_of_p) { return boolean(is_record_of(x[0], x[1])); }
PRIMITIVE(record_type) { return has_tag(x[0], TAG_RECORD) ? element(x[0], 0) : FALSE; }

PRIMITIVE(record_set) {
  c->who = "a modifier";
  if (!is_record_of(x[0], x[1])) refuse(c, x[0], "a record of its own type");
  tessera_store(tessera_slots(x[0]) + fixnum_in(x[2]), x[3]);
  return UNSPECIFIED;
}

PRIMITIVE(make_ephemeron) {
  return made(c, tessera_new_ephemeron(c->thread, x[0], x[1], TESSERA_NULL));
}

PRIMITIVE(ephemeron_has_key_p) { return boolean(tessera_refers_to(x[0], x[1])); }
PRIMITIVE(ephemeron_broken_p) { return boolean(tessera_refers_to(x[0], TESSERA_NULL)); }

/// The pair of its key and its value, or false.
PRIMITIVE(ephemeron_to_pair) {
  const Value key = tessera_reference_get(x[0]);
  return key == TESSERA_NULL ? FALSE : cons(c, key, tessera_ephemeron_value(x[0]));
}

const Primitive data_primitives[] = {
    {"eqv?", 2, 2, eqv_p},
    {"%same-atom?", 2, 2, same_atom_p},
    {"%hash-atom", 1, 1, hash_atom},
    {"%hash-identity", 1, 1, hash_identity},
    {"procedure?", 1, 1, procedure_p},
    {"list", 0, MANY, list},
    {"set-car!", 2, 2, set_car},
    {"set-cdr!", 2, 2, set_cdr},
    {"vector", 0, MANY, vector},
    {"vector-length", 1, 1, vector_length},
    {"vector-set!", 3, 3, vector_set},
    {"vector-fill!", 2, 2, vector_fill},
    {"make-vector", 1, 2, make_vector},
    {"vector-copy", 1, 3, vector_copy},
    {"%record", 1, MANY, record},
    {"%record-of?", 2, 2, record_of_p},
    {"%record-type", 1, 1, record_type},
    {"%record-set!", 4, 4, record_set},
    {"%ephemeron", 2, 2, make_ephemeron},
    {"%ephemeron-has-key?", 2, 2, ephemeron_has_key_p},
    {"%ephemeron-broken?", 1, 1, ephemeron_broken_p},
    {"%ephemeron->pair", 1, 1, ephemeron_to_pair},
    {NULL},
};
