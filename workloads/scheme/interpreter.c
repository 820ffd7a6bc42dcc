#include <string.h>

#include <tessera/workloads/scheme/interpreter.h>
#include <tessera/workloads/scheme/primitives/primitives.h>

/// What the interpreter keeps in the processor's registers. Its address never leaves this file.
typedef struct Machine {
  Value* r;
  const Instruction* next;
  Context* c;
  tessera_thread* thread;
  const Instruction* code;
  Value* cells;
} Machine;

INLINE Context* call_out(const Machine* m, const char* who) {
  m->c->frame = m->r;
  m->c->next = m->next;
  m->c->who = who;
  return m->c;
}

INLINE void come_back(Machine* m) {
  m->r = m->c->frame;
  m->next = m->c->next;
  note_return(m->c, m->r);
}

INLINE void set_top(const Machine* m, int top) {
  m->c->active = m->r;
  m->c->top = m->r + top;
}

// Variables.

INLINE Value cell_at(const Machine* m, int32_t index) {
  const Value value = tessera_load(&m->cells[index]);
  if (UNLIKELY(value == TESSERA_NULL))
    raise_error(call_out(m, ""), m->cells[index + 1], "this variable is not defined:");
  return value;
}

INLINE void do_move(Machine* m, const Instruction* i) { m->r[i->a] = m->r[i->b]; }
INLINE void do_move_two(Machine* m, const Instruction* i) {
  m->r[i->a] = m->r[i->b];
  m->r[i->a + 1] = m->r[i->c];
}

INLINE void do_immediate(Machine* m, const Instruction* i) {
  m->r[i->a] = (Value)(tessera_int)i->k;
}
INLINE void do_cell(Machine* m, const Instruction* i) { m->r[i->a] = cell_at(m, i->k); }

INLINE void do_set_cell(Machine* m, const Instruction* i) {
  tessera_store_root(&m->cells[i->k], m->r[i->b]);
}

INLINE void do_captured(Machine* m, const Instruction* i) {
  m->r[i->a] = element(m->r[i->b], (size_t)i->k);
}

INLINE void do_box(Machine* m, const Instruction* i) {
  set_top(m, i->k);
  m->r[i->a] = made(m->c, tessera_new_with(m->thread, types.box, &m->r[i->b], 1));
}

INLINE void do_unbox(Machine* m, const Instruction* i) {
  const Value value = tessera_load(tessera_address(m->r[i->b]));
  if (UNLIKELY(value == TESSERA_NULL))
    raise_error(call_out(m, ""), TESSERA_NULL, "a local variable was used before its definition");
  m->r[i->a] = value;
}

INLINE void do_set_box(Machine* m, const Instruction* i) {
  tessera_store(tessera_address(m->r[i->b]), m->r[i->c]);
}

INLINE void do_closure(Machine* m, const Instruction* i) {
  set_top(m, i->b);
  m->r[i->a] =
      made(m->c, tessera_new_array_with(m->thread, types.closure, i->c, &m->r[i->b], i->c));
}

// Jumps.

INLINE void do_jump(Machine* m, const Instruction* i) { m->next += i->k; }

INLINE void do_loop(Machine* m, const Instruction* i) {
  m->next += i->k;
  if (!UNLIKELY(tessera_should_poll(m->thread))) return;
  set_top(m, i->b);
  tessera_poll(m->thread);
}

INLINE void branch(Machine* m, const Instruction* i, bool answer) {
  if (answer != i->a) return;
  m->next += i->k;
  __asm__ volatile("");  // keeps this a branch: a conditional move would stall the next dispatch
}

INLINE bool are_fixnums(Value x, Value y) { return (((x ^ 1) | (y ^ 1)) & 3) == 0; }

INLINE Order order_of(const Machine* m, Value x, Value y) {
  if (UNLIKELY(!are_fixnums(x, y))) return compare_numbers(call_out(m, "a comparison"), x, y);
  return (tessera_int)x < (tessera_int)y ? LESS : x == y ? EQUAL : GREATER;
}

#define BRANCH(name, answer)                                \
  INLINE void do_##name(Machine* m, const Instruction* i) { \
    const Value x = m->r[i->b];                             \
    branch(m, i, answer);                                   \
  }

BRANCH(if_is, x == i->c)
BRANCH(if_pair, is_pair(x))
BRANCH(if_tag, has_tag(x, i->c))
BRANCH(if_number, is_number(x))
BRANCH(if_same, x == m->r[i->c])
BRANCH(if_equal, order_of(m, x, m->r[i->c]) == EQUAL)
BRANCH(if_equal_to, order_of(m, x, i->c) == EQUAL)
BRANCH(if_less, order_of(m, x, m->r[i->c]) == LESS)
BRANCH(if_at_most, order_of(m, x, m->r[i->c]) <= EQUAL)

// Data.

INLINE Value pair_for(const Machine* m, Value value, const char* who) {
  if (UNLIKELY(!is_pair(value))) refuse(call_out(m, who), value, "a pair");
  return value;
}

INLINE void do_car(Machine* m, const Instruction* i) {
  m->r[i->a] = car(pair_for(m, m->r[i->b], "car"));
}
INLINE void do_cdr(Machine* m, const Instruction* i) {
  m->r[i->a] = cdr(pair_for(m, m->r[i->b], "cdr"));
}

INLINE void do_cons(Machine* m, const Instruction* i) {
  set_top(m, i->k);
  m->r[i->a] = cons(m->c, m->r[i->b], m->r[i->c]);
}

// Fixnums are added and multiplied as they stand, less their tags.
INLINE Value calculate(const Machine* m, Operation operation, Value x, Value y, int top) {
  const tessera_int left = (tessera_int)(x - 1);
  const tessera_int right = (tessera_int)(y - 1);
  tessera_int result = 0;
  const bool overflows = operation == OP_add ? __builtin_add_overflow(left, right, &result)
                         : operation == OP_subtract
                             ? __builtin_sub_overflow(left, right, &result)
                             : __builtin_mul_overflow(left >> 2, right, &result);
  if (!UNLIKELY(overflows || !are_fixnums(x, y))) return (Value)result + 1;
  set_top(m, top);
  return arithmetic(call_out(m, "arithmetic"), operation, x, y);
}

INLINE void do_add(Machine* m, const Instruction* i) {
  m->r[i->a] = calculate(m, OP_add, m->r[i->b], m->r[i->c], i->k);
}

INLINE void do_subtract(Machine* m, const Instruction* i) {
  m->r[i->a] = calculate(m, OP_subtract, m->r[i->b], m->r[i->c], i->k);
}

INLINE void do_multiply(Machine* m, const Instruction* i) {
  m->r[i->a] = calculate(m, OP_multiply, m->r[i->b], m->r[i->c], i->k);
}

INLINE void do_add_immediate(Machine* m, const Instruction* i) {
  m->r[i->a] = calculate(m, OP_add, m->r[i->b], fixnum(i->k), i->c);
}

INLINE Value vector_ref(const Machine* m, Value vector, Value index) {
  if (UNLIKELY(!is_array(vector, types.vector)))
    refuse(call_out(m, "vector-ref"), vector, "a vector");
  if (UNLIKELY(!is_fixnum(index) || (size_t)fixnum_in(index) >= tessera_length(vector)))
    return element(vector, index_in(call_out(m, "vector-ref"), index, tessera_length(vector)));
  return element(vector, (size_t)fixnum_in(index));
}

INLINE void do_vector_ref(Machine* m, const Instruction* i) {
  m->r[i->a] = vector_ref(m, m->r[i->b], m->r[i->c]);
}

INLINE void do_vector_at(Machine* m, const Instruction* i) {
  m->r[i->a] = vector_ref(m, m->r[i->b], fixnum(i->c));
}

INLINE void do_record_ref(Machine* m, const Instruction* i) {
  const Value record = m->r[i->b];
  if (UNLIKELY(!is_record_of(record, m->r[i->c])))
    refuse(call_out(m, "an accessor"), record, "a record of its own type");
  m->r[i->a] = element(record, (size_t)i->k);
}

INLINE void do_primitive(Machine* m, const Instruction* i) {
  const Primitive* const primitive = primitive_in((Value)i->k);
  set_top(m, i->b + i->c);
  m->r[i->a] = primitive->run(call_out(m, primitive->name), &m->r[i->b], i->c);
}

// Calls.

/// The arguments are in place, from register zero.
INLINE void enter(Machine* m, Value procedure, uint16_t count, Value link) {
  if (is_array(procedure, types.closure)) {
    const Instruction* const entry = instruction_at(m->code, element(procedure, 0));
    if (!UNLIKELY(entry->b != count || entry->a > m->c->stack_end - m->r ||
                  tessera_should_poll(m->thread))) {
      m->r[count] = procedure;
      m->r[count + 1] = link;
      m->next = entry + 1;
      return;
    }
  }
  call_slowly(call_out(m, ""), procedure, count, link);
  come_back(m);
}

INLINE void call(Machine* m, const Instruction* i, Value procedure) {
  m->r += i->a;
  enter(m, procedure, i->b,
        tessera_from_int((tessera_int)((const char*)m->next - (const char*)m->code)));
}

INLINE void tail_call(Machine* m, const Instruction* i, Value procedure) {
  const Value link = m->r[i->c];
  const uint16_t count = i->b;
  volatile Value* const arguments = &m->r[i->a];  // or this short loop becomes a call of memmove
  for (size_t n = 0; n < count; ++n) m->r[n] = arguments[n];
  enter(m, procedure, count, link);
}

INLINE void do_call(Machine* m, const Instruction* i) { call(m, i, m->r[i->a + i->b]); }
INLINE void do_call_cell(Machine* m, const Instruction* i) { call(m, i, cell_at(m, i->k)); }
INLINE void do_tail_call(Machine* m, const Instruction* i) { tail_call(m, i, m->r[i->a + i->b]); }
INLINE void do_tail_call_cell(Machine* m, const Instruction* i) {
  tail_call(m, i, cell_at(m, i->k));
}

INLINE void do_return(Machine* m, const Instruction* i) {
  m->next = instruction_at(m->code, m->r[i->c]);
  m->r[0] = m->r[i->b];
  m->r -= m->next[-1].a;
  note_return(m->c, m->r);
}

INLINE void do_apply(Machine* m, const Instruction* i) {
  set_top(m, i->a);
  apply_to_list(call_out(m, "apply"), m->r[i->b], m->r[i->c], m->r[i->k]);
  come_back(m);
}

INLINE void do_capture(Machine* m, const Instruction* i) {
  set_top(m, i->k);
  m->r[i->a] = capture_continuation(call_out(m, "call/cc"), m->r[i->c]);
}

INLINE void do_resume(Machine* m, const Instruction* i) {
  resume_continuation(call_out(m, "a continuation"), m->r[i->b], m->r[i->c]);
  come_back(m);
}

// Each operation jumps straight to the next, which gives the branch predictor more to go on.
__attribute__((noinline)) static Value run(Context* c) {
#define AS_LABEL(name) &&at_##name,
  static const void* const labels[] = {OPERATIONS(AS_LABEL) && at_halt};
  Machine m = {c->frame, c->next, c, c->thread, c->program->code, c->program->cells};
  goto* labels[m.next->operation];
#define AS_CASE(name)                  \
  at_##name : do_##name(&m, m.next++); \
  goto* labels[m.next->operation];
  OPERATIONS(AS_CASE)
at_halt:
  return m.r[0];
}

// A primitive's error cannot be returned from, and handlers escape by continuations, which have
// their own copies of the stack. So the library's procedure starts on an empty one.
static void call_error_procedure(Context* c) {
  char place[256];
  describe_place(c, true, place, sizeof place);
  c->next = NULL;
  c->frame = c->top = c->active = c->lowest_written = c->stack;
  const char* const texts[] = {place, c->message};
  for (size_t n = 0; n < COUNT_OF(texts); ++n) {
    const Value text = new_string(c, texts[n], strlen(texts[n]));
    *c->top++ = text;
  }
  *c->top = c->irritant == TESSERA_NULL ? NIL : cons(c, c->irritant, NIL);
  c->irritant = TESSERA_NULL;
  call_slowly(c, c->program->cells[c->program->error_cell], 3, code_address(HALT_INDEX));
}

Value interpret(Context* c, Value procedure, const Value* arguments, size_t count) {
  Value* const roots = tessera_push_root(c->thread, procedure);
  for (size_t n = 0; n < count; ++n) c->stack[n] = arguments[n];
  switch (setjmp(c->escape)) {
    case 0:
      call_slowly(c, tessera_pop_roots(c->thread, roots), count, code_address(HALT_INDEX));
      return run(c);
    case ERROR_RAISED:
      tessera_pop_roots(c->thread, roots);
      call_error_procedure(c);
      return run(c);
    default:
      tessera_pop_roots(c->thread, roots);
      return TESSERA_NULL;
  }
}
