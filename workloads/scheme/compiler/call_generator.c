// Calls. The commonest procedures are instructions, unless the program redefines them.

#include <string.h>

#include <tessera/workloads/scheme/compiler/generator.h>
#include <tessera/workloads/scheme/primitives/primitives.h>

typedef enum Shape {
  PLAIN,
  TEST,
  SWAPPED_TEST,
  NEGATION,
  FOLD,        // any number of arguments from two up
  PATH,        // c[ad]+r
  KEEP_FRAME,  // never a tail call, so that an error names the procedure that raised it
} Shape;

typedef struct Inlined {
  const char* name;
  size_t arguments;
  Shape shape;
  Operation operation;
  uint16_t constant;  // the second operand of a test that has one argument
} Inlined;

static const Inlined inlined[] = {
    {"not", 1, NEGATION},
    {"null?", 1, TEST, OP_if_is, NIL},
    {"zero?", 1, TEST, OP_if_equal_to, FIXNUM_PATTERN},
    {"number?", 1, TEST, OP_if_number},
    {"symbol?", 1, TEST, OP_if_tag, TAG_SYMBOL},
    {"string?", 1, TEST, OP_if_tag, TAG_STRING},
    {"vector?", 1, TEST, OP_if_tag, TAG_VECTOR},
    {"pair?", 1, TEST, OP_if_pair},
    {"eq?", 2, TEST, OP_if_same},
    {"=", 2, TEST, OP_if_equal},
    {"<", 2, TEST, OP_if_less},
    {"<=", 2, TEST, OP_if_at_most},
    {">", 2, SWAPPED_TEST, OP_if_less},
    {">=", 2, SWAPPED_TEST, OP_if_at_most},
    {"+", 2, FOLD, OP_add},
    {"-", 2, FOLD, OP_subtract},
    {"*", 2, FOLD, OP_multiply},
    {"car", 1, PATH},
    {"cdr", 1, PATH},
    {"caar", 1, PATH},
    {"cadr", 1, PATH},
    {"cdar", 1, PATH},
    {"cddr", 1, PATH},
    {"caddr", 1, PATH},
    {"cdddr", 1, PATH},
    {"cadddr", 1, PATH},
    {"cons", 2, PLAIN, OP_cons},
    {"vector-ref", 2, PLAIN, OP_vector_ref},
    {"%apply", 2, PLAIN, OP_apply},
    {"%capture", 0, PLAIN, OP_capture},
    {"%resume", 2, PLAIN, OP_resume},
    {"error", 0, KEEP_FRAME},
    {"raise", 0, KEEP_FRAME},
};

void define_built_ins(Compiler* k) {
  for (size_t n = 0; n < COUNT_OF(inlined); ++n)
    name_called(k, inlined[n].name)->inlined = &inlined[n];
  for (size_t group = 0; group < COUNT_OF(primitive_groups); ++group) {
    for (size_t n = 0; primitive_groups[group][n].name != NULL; ++n) {
      Name* const name = name_called(k, primitive_groups[group][n].name);
      name->primitive = primitive_value(group, n);
      name->is_in_library = true;
    }
  }
}

static const Name* library_name_in(const Node* call) {
  return call->first->kind == NODE_GLOBAL && is_librarys(call->first) ? call->first->name : NULL;
}

static const Inlined* inlined_in(const Node* call) {
  const Name* const name = library_name_in(call);
  if (name == NULL || name->inlined == NULL) return NULL;
  const Inlined* const found = name->inlined;
  const size_t count = call->count - 1;
  const bool fits = count == found->arguments || found->shape == KEEP_FRAME ||
                    (found->shape == FOLD && count > found->arguments);
  return fits ? found : NULL;
}

static bool is_predicate(const Inlined* found) {
  return found != NULL && found->shape >= TEST && found->shape <= NEGATION;
}

/// Whether the node's value fits in an operand.
static bool is_short(const Node* node) {
  return node->kind == NODE_CONSTANT && tessera_is_int(node->value) && node->value <= UINT16_MAX;
}

bool branch_on_call(Function* f, Node* call, bool when, Jumps* jumps, size_t top) {
  const Inlined* const found = inlined_in(call);
  if (!is_predicate(found)) return false;
  if (found->shape == NEGATION) {
    branch(f, call->last, !when, jumps, top);
    return true;
  }
  const size_t left = operand(f, call->first->next, &top);
  const Value value = call->last->value;
  if (is_short(call->last) &&
      (found->operation == OP_if_same || (found->operation == OP_if_equal && is_fixnum(value)))) {
    emit_jump(f, jumps, found->operation == OP_if_same ? OP_if_is : OP_if_equal_to, when, left,
              value);
    return true;
  }
  const size_t right = found->arguments == 2 ? operand(f, call->last, &top) : found->constant;
  const bool swaps = found->shape == SWAPPED_TEST;
  emit_jump(f, jumps, found->operation, when, swaps ? right : left, swaps ? left : right);
  return true;
}

static void generate_predicate(Function* f, Node* call, size_t reg, size_t top) {
  Jumps if_false = 0;
  Jumps to_end = 0;
  branch_on_call(f, call, false, &if_false, top);
  emit(f, OP_immediate, reg, 0, 0, TRUE);
  emit_jump(f, &to_end, OP_jump, false, 0, 0);
  land(f, if_false);
  emit(f, OP_immediate, reg, 0, 0, FALSE);
  land(f, to_end);
}

static void generate_fold(Function* f, const Node* call, Operation operation, size_t reg,
                          size_t top) {
  size_t end = top;
  size_t left = operand(f, call->first->next, &end);
  for (Node* each = call->first->next->next; each != NULL; each = each->next) {
    const size_t result = each->next == NULL ? reg : claim(f, top);
    const int64_t n = fixnum_in(each->value);
    if (operation != OP_multiply && each->kind == NODE_CONSTANT && is_fixnum(each->value) &&
        n == (int16_t)n) {
      emit(f, OP_add_immediate, result, left, top, operation == OP_add ? n : -n);
    } else {
      emit(f, operation, result, left, operand(f, each, &end), (int64_t)top);
    }
    left = top;
    end = top + 1;
  }
}

static void generate_inlined(Function* f, Node* call, const Inlined* found, size_t reg,
                             size_t top) {
  const size_t link = f->closure + 1;
  size_t end = top;
  if (is_predicate(found)) {
    generate_predicate(f, call, reg, top);
  } else if (found->shape == FOLD) {
    generate_fold(f, call, found->operation, reg, top);
  } else if (found->shape == PATH) {
    size_t from = operand(f, call->last, &end);
    for (size_t n = strlen(found->name) - 2; n > 0; --n, from = reg)
      emit(f, found->name[n] == 'a' ? OP_car : OP_cdr, reg, from, 0, 0);
  } else if (found->operation == OP_vector_ref && is_short(call->last) &&
             is_fixnum(call->last->value)) {
    emit(f, OP_vector_at, reg, operand(f, call->first->next, &end),
         (size_t)fixnum_in(call->last->value), 0);
  } else if (found->operation == OP_capture) {
    emit(f, OP_capture, reg, 0, link, (int64_t)top);
  } else {
    const size_t left = operand(f, call->first->next, &end);
    const size_t right = operand(f, call->last, &end);
    const bool applies = found->operation == OP_apply;
    emit(f, found->operation, applies ? end : reg, left, right, (int64_t)(applies ? link : top));
  }
}

void generate_call(Function* f, Node* call, size_t target, size_t top) {
  const size_t reg = home(f, target, top);
  const Inlined* const found = inlined_in(call);
  if (found != NULL && found->shape != KEEP_FRAME) {
    generate_inlined(f, call, found, reg, top);
    deliver(f, reg, target);
    return;
  }

  const size_t end = generate_in_a_row(f, call->first->next, top);
  const size_t count = end - top;
  claim(f, end);
  const Name* const name = library_name_in(call);
  if (name != NULL && name->primitive != TESSERA_NULL &&
      takes(primitive_in(name->primitive), count)) {
    emit(f, OP_primitive, reg, top, count, (int64_t)name->primitive);
    deliver(f, reg, target);
    return;
  }

  const bool is_global = call->first->kind == NODE_GLOBAL;
  const int64_t cell = is_global ? (int64_t)cell_of(f->k, call->first) : 0;
  if (!is_global) generate(f, call->first, end, end);
  if (target == TO_CALLER && found == NULL) {
    emit(f, is_global ? OP_tail_call_cell : OP_tail_call, top, count, f->closure + 1, cell);
  } else {
    emit(f, is_global ? OP_call_cell : OP_call, top, count, 0, cell);
    deliver(f, top, target);
  }
}
