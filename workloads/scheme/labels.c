#include <tessera/workloads/scheme/labels.h>

enum { BUCKETS = 1024 };

static Value* bucket_of(Labels labels, int64_t number) {
  return tessera_slots(*labels.table) + number % BUCKETS;
}

/// One label may name another, as in #0=(#1=#0#), so a box may hold a box.
static Value unboxed(Value value) {
  while (has_tag(value, TAG_BOX) && tessera_load(tessera_address(value)) != TESSERA_NULL)
    value = tessera_load(tessera_address(value));
  return value;
}

Value begin_label(Context* c, Labels labels, int64_t number) {
  if (*labels.table == NIL) {
    *labels.table = made(c, tessera_new_array(c->thread, types.vector, BUCKETS));
    tessera_fill(c->thread, *labels.table, 0, BUCKETS, NIL);
  }
  const Value entry = cons(c, fixnum(number), made(c, tessera_new(c->thread, types.box)));
  const Value entries = cons(c, entry, tessera_load(bucket_of(labels, number)));
  tessera_store(bucket_of(labels, number), entries);
  return cdr(car(entries));
}

bool end_label(Value box, Value datum) {
  if (unboxed(datum) == box) return false;
  tessera_store(tessera_address(box), datum);
  return true;
}

Value labelled(Labels labels, int64_t number) {
  if (*labels.table == NIL) return TESSERA_NULL;
  for (Value rest = tessera_load(bucket_of(labels, number)); rest != NIL; rest = cdr(rest)) {
    if (car(car(rest)) == fixnum(number)) return unboxed(cdr(car(rest)));
  }
  return TESSERA_NULL;
}

Value note_holder(Context* c, Labels labels, Value holder) {
  if (*labels.table == NIL) return holder;
  *labels.holders = cons(c, holder, *labels.holders);
  return car(*labels.holders);
}

static void resolve(Value* slot) { tessera_store(slot, unboxed(tessera_load(slot))); }

void resolve_labels(Labels labels) {
  for (Value rest = *labels.holders; rest != NIL; rest = cdr(rest)) {
    const Value holder = car(rest);
    if (is_pair(holder)) {
      resolve(&pair_in(holder)->car);
      resolve(&pair_in(holder)->cdr);
    } else {
      for (size_t n = 0; n < tessera_length(holder); ++n) resolve(tessera_slots(holder) + n);
    }
  }
}
