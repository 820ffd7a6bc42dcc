#include <tessera/workloads/scheme/compiler/generator.h>
#include <tessera/workloads/scheme/interpreter.h>

static bool is_boxed(const Variable* variable) {
  return variable->is_assigned || variable->is_used_early;
}

size_t home(Function* f, size_t target, size_t top) {
  return target == TO_CALLER ? claim(f, top) : claim(f, target);
}

void deliver(Function* f, size_t reg, size_t target) {
  if (target == TO_CALLER) {
    emit(f, OP_return, 0, reg, f->closure + 1, 0);
  } else if (target != reg) {
    emit(f, OP_move, claim(f, target), reg, 0, 0);
  }
}

static void generate_constant(Function* f, Value value, size_t target, size_t top) {
  const size_t reg = home(f, target, top);
  if (tessera_is_int(value) && (tessera_int)value == (int32_t)value) {
    emit(f, OP_immediate, reg, 0, 0, (int32_t)value);
  } else {
    emit(f, OP_cell, reg, 0, 0, (int64_t)new_cell(f->k, value));
  }
  deliver(f, reg, target);
}

/// Gives the register with the variable's value, or with its box. A captured one goes to `spare`.
static size_t fetch(Function* f, Variable* variable, size_t spare) {
  if (variable == f->self) return f->closure;
  if (variable->owner == f) return variable->reg;
  int64_t index = 1;
  Capture** capture = &f->captures;
  for (; *capture != NULL && (*capture)->variable != variable; ++index) capture = &(*capture)->next;
  if (index >= TESSERA_MAX_INITIAL_VALUES)
    reject(f->k, NULL, "a procedure captures over 4095 variables");
  if (*capture == NULL) *capture = allocate(f->k, sizeof(Capture));
  (*capture)->variable = variable;
  emit(f, OP_captured, claim(f, spare), f->closure, 0, index);
  return spare;
}

static void generate_local(Function* f, Variable* variable, size_t target, size_t top) {
  const size_t reg = home(f, target, top);
  const size_t found = fetch(f, variable, reg);
  if (is_boxed(variable)) emit(f, OP_unbox, reg, found, 0, 0);
  deliver(f, is_boxed(variable) ? reg : found, target);
}

size_t operand(Function* f, Node* node, size_t* top) {
  size_t reg = *top;
  if (node->kind == NODE_LOCAL && !is_boxed(node->variable)) {
    reg = fetch(f, node->variable, *top);
  } else {
    generate(f, node, *top, *top);
  }
  if (reg == *top) ++*top;
  return reg;
}

/// The variable's first value is in `reg`, which is below `top`.
static void settle(Function* f, Variable* variable, size_t reg, size_t top) {
  variable->owner = f;
  variable->reg = (uint16_t)claim(f, reg);
  if (is_boxed(variable)) emit(f, OP_box, reg, reg, 0, (int64_t)top);
}

static size_t settle_parameters(Function* f, Variable* first, size_t reg, size_t top) {
  for (; first != NULL; first = first->next_parameter) settle(f, first, reg++, top);
  return reg;
}

static size_t begin_function(Function* f, const Node* lambda) {
  for (const Variable* each = lambda->variable; each != NULL; each = each->next_parameter)
    ++f->closure;
  claim(f, f->closure + 1);
  if (lambda->name != NULL) f->name_cell = new_cell(f->k, lambda->name->symbol);
  const size_t needed = f->closure - lambda->takes_rest;
  const size_t entry = emit(f, OP_entry, 0, lambda->takes_rest ? ANY_COUNT : needed, needed, 0);
  settle_parameters(f, lambda->variable, 0, f->closure + 2);
  return entry;
}

static void end_function(const Function* f, size_t entry) {
  SchemeProgram* const program = f->k->c->program;
  program->code[entry].a = (uint16_t)f->frame_size;
  if (f->frame_size > program->largest_frame) program->largest_frame = f->frame_size;
}

// The body lies in the midst of its maker's code, which jumps over it.
static void generate_lambda(Function* f, const Node* lambda, const Variable* self, size_t target,
                            size_t top) {
  Function* const inner = allocate(f->k, sizeof *inner);
  *inner = (Function){f->k, self};
  Jumps past_body = 0;
  emit_jump(f, &past_body, OP_jump, false, 0, 0);
  const size_t entry = begin_function(inner, lambda);
  if (lambda->name == NULL) inner->name_cell = f->name_cell;  // for errors in its body
  generate(inner, lambda->first, TO_CALLER, inner->closure + 2);
  end_function(inner, entry);
  land(f, past_body);

  size_t end = top;
  generate_constant(f, code_address(entry), end++, top);
  for (const Capture* each = inner->captures; each != NULL; each = each->next, ++end)
    deliver(f, fetch(f, each->variable, end), end);
  emit(f, OP_closure, home(f, target, top), top, end - top, 0);
  deliver(f, home(f, target, top), target);
}

static void generate_assignment(Function* f, const Node* node, size_t top) {
  const size_t value = operand(f, node->first, &top);
  if (node->kind == NODE_SET_GLOBAL) {
    emit(f, OP_set_cell, 0, value, 0, (int64_t)cell_of(f->k, node));
  } else {
    emit(f, OP_set_box, 0, fetch(f, node->variable, top), value, 0);
  }
}

static void generate_for_effect(Function* f, Node* node, size_t top) {
  if (node->kind == NODE_SET_LOCAL || node->kind == NODE_SET_GLOBAL) {
    generate_assignment(f, node, top);
  } else if (node->kind == NODE_IF && node->count == 3 && node->last->kind == NODE_CONSTANT) {
    // Nothing uses the constant, so a `when` whose test fails costs only that test.
    Jumps if_false = 0;
    branch(f, node->first, false, &if_false, top);
    generate(f, node->first->next, top, top);
    land(f, if_false);
  } else {
    generate(f, node, top, top);
  }
}

/// Whether the variable's box must be there before its first value is.
static bool is_boxed_first(const Node* item) {
  return item->kind == NODE_BIND &&
         (item->variable->is_used_early ||
          (item->variable->is_assigned && item->first->kind == NODE_LAMBDA));
}

static void generate_block(Function* f, const Node* block, size_t target, size_t top) {
  for (const Node* item = block->first; item != NULL; item = item->next) {
    if (!is_boxed_first(item)) continue;
    emit(f, OP_immediate, claim(f, top), 0, 0, TESSERA_NULL);
    settle(f, item->variable, top, top);
    ++top;
  }
  for (Node* item = block->first; item != block->last; item = item->next) {
    Variable* const variable = item->variable;
    if (item->kind != NODE_BIND) {
      generate_for_effect(f, item, top);
    } else if (is_boxed_first(item)) {
      generate_assignment(f, item, top);
    } else if (item->first->kind == NODE_LAMBDA) {
      generate_lambda(f, item->first, variable, top, top);
      settle(f, variable, top++, 0);
    } else {
      generate(f, item->first, top, top);
      settle(f, variable, top, top);
      ++top;
    }
  }
  generate(f, block->last, target, top);
}

static void jump_to_end(Function* f, Jumps* to_end, size_t target) {
  if (target != TO_CALLER) emit_jump(f, to_end, OP_jump, false, 0, 0);
}

static void generate_if(Function* f, const Node* node, size_t target, size_t top) {
  Jumps to_end = 0;
  for (Node* test = node->first; test != node->last; test = test->next->next) {
    Jumps if_false = 0;
    branch(f, test, false, &if_false, top);
    generate(f, test->next, target, top);
    jump_to_end(f, &to_end, target);
    land(f, if_false);
  }
  generate(f, node->last, target, top);
  land(f, to_end);
}

static void generate_and(Function* f, const Node* node, size_t target, size_t top) {
  Jumps if_false = 0;
  Jumps to_end = 0;
  for (Node* each = node->first; each != node->last; each = each->next)
    branch(f, each, false, &if_false, top);
  generate(f, node->last, target, top);
  jump_to_end(f, &to_end, target);
  land(f, if_false);
  generate_constant(f, FALSE, target, top);
  land(f, to_end);
}

static void generate_or(Function* f, const Node* node, size_t target, size_t top) {
  Jumps to_end = 0;
  for (Node* each = node->first; each != node->last; each = each->next) {
    Jumps if_false = 0;
    const size_t value = operand(f, each, &(size_t){top});
    emit_jump(f, &if_false, OP_if_is, true, value, FALSE);
    deliver(f, value, target);
    jump_to_end(f, &to_end, target);
    land(f, if_false);
  }
  generate(f, node->last, target, top);
  land(f, to_end);
}

void branch(Function* f, Node* node, bool when, Jumps* jumps, size_t top) {
  descend(f->k);
  if (node->kind == NODE_AND || node->kind == NODE_OR) {
    const bool decisive = node->kind == NODE_OR;
    Jumps past = 0;
    for (Node* each = node->first; each != node->last; each = each->next)
      branch(f, each, decisive, decisive == when ? jumps : &past, top);
    branch(f, node->last, when, jumps, top);
    land(f, past);
  } else if (node->kind != NODE_CALL || !branch_on_call(f, node, when, jumps, top)) {
    emit_jump(f, jumps, OP_if_is, !when, operand(f, node, &top), FALSE);
  }
  --f->k->depth;
}

static bool is_in_register(const Function* f, const Node* node) {
  return node != NULL && node->kind == NODE_LOCAL && node->variable->owner == f &&
         !is_boxed(node->variable);
}

size_t generate_in_a_row(Function* f, Node* first, size_t top) {
  for (Node* node = first; node != NULL; node = node->next, ++top) {
    if (is_in_register(f, node) && is_in_register(f, node->next)) {
      emit(f, OP_move_two, top, node->variable->reg, node->next->variable->reg, 0);
      node = node->next;
      claim(f, ++top);
    } else {
      generate(f, node, top, top);
    }
  }
  return top;
}

static void generate_loop(Function* f, Node* loop, size_t target, size_t top) {
  const size_t end = generate_in_a_row(f, loop->first->next, top);
  loop->number = f->k->c->program->code_count;
  loop->top = (uint16_t)settle_parameters(f, loop->variable, top, end);
  generate(f, loop->first, target, end);
}

static bool keeps_value(const Node* value, const Variable* parameter) {
  return value->kind == NODE_LOCAL && value->variable == parameter && !is_boxed(parameter);
}

// All the values are needed before any parameter changes, so only the last goes straight home.
static void generate_repeat(Function* f, const Node* repeat, size_t top) {
  const Node* const loop = repeat->loop;
  size_t end = top;
  const Variable* parameter = loop->variable;
  for (Node* value = repeat->first; value != NULL; value = value->next) {
    if (!keeps_value(value, parameter)) {
      generate(f, value, value->next == NULL ? parameter->reg : end, end);
      ++end;
    }
    parameter = parameter->next_parameter;
  }
  parameter = loop->variable;
  for (const Node* value = repeat->first; value != NULL && value->next != NULL;
       value = value->next) {
    if (!keeps_value(value, parameter)) deliver(f, top++, parameter->reg);
    parameter = parameter->next_parameter;
  }
  emit(f, OP_loop, 0, loop->top, 0,
       (int64_t)loop->number - (int64_t)f->k->c->program->code_count - 1);
}

static void generate_field(Function* f, const Node* node, size_t target, size_t top) {
  const size_t reg = home(f, target, top);
  const size_t record = operand(f, node->first, &top);
  emit(f, OP_record_ref, reg, record, operand(f, node->last, &top), (int64_t)node->number);
  deliver(f, reg, target);
}

void generate(Function* f, Node* node, size_t target, size_t top) {
  descend(f->k);
  // clang-format off
  switch (node->kind) {
    case NODE_CONSTANT: generate_constant(f, node->value, target, top); break;
    case NODE_LOCAL:    generate_local(f, node->variable, target, top); break;
    case NODE_IF:       generate_if(f, node, target, top); break;
    case NODE_AND:      generate_and(f, node, target, top); break;
    case NODE_OR:       generate_or(f, node, target, top); break;
    case NODE_BLOCK:    generate_block(f, node, target, top); break;
    case NODE_LAMBDA:   generate_lambda(f, node, NULL, target, top); break;
    case NODE_CALL:     generate_call(f, node, target, top); break;
    case NODE_LOOP:     generate_loop(f, node, target, top); break;
    case NODE_REPEAT:   generate_repeat(f, node, top); break;
    case NODE_FIELD:    generate_field(f, node, target, top); break;
    // clang-format on
    case NODE_GLOBAL:
      emit(f, OP_cell, home(f, target, top), 0, 0, (int64_t)cell_of(f->k, node));
      deliver(f, home(f, target, top), target);
      break;
    case NODE_SET_LOCAL:
    case NODE_SET_GLOBAL:
    case NODE_BIND:
      generate_assignment(f, node, top);
      generate_constant(f, UNSPECIFIED, target, top);
      break;
  }
  --f->k->depth;
}

size_t generate_program(Compiler* k, Node* library, Node* forms) {
  Function f = {k};
  k->is_in_library = true;
  new_cell(k, TESSERA_NULL);  // so that zero is no cell
  emit(&f, OP_call, 0, 0, 0, 0);
  emit(&f, OP_halt, 0, 0, 0, 0);
  const size_t entry = begin_function(&f, &(Node){NODE_LAMBDA});
  const size_t top = f.closure + 2;
  generate_for_effect(&f, library, top);
  // Until the program's own definition runs, such a name has the library's value.
  for (Name* name = k->redefined; name != NULL; name = name->next_redefined) {
    if (name->text[0] == '%') continue;
    generate(&f, &(Node){NODE_GLOBAL, .name = name, .is_library = true}, top, top);
    emit(&f, OP_set_cell, 0, top, 0, (int64_t)cell_of(k, &(Node){.name = name}));
  }
  k->is_in_library = false;
  generate_constant(&f, UNSPECIFIED, top, top);
  for (const Node* form = forms->first; form != NULL; form = form->next) {
    k->line = (unsigned)form->number;
    if (form->count != 0) generate_block(&f, form, top, top);
  }
  deliver(&f, top, TO_CALLER);
  end_function(&f, entry);
  return entry;
}
