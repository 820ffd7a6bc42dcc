// let, let*, named let and do. A named let that is only ever called as a loop becomes one, with no
// closure.

#include <tessera/workloads/scheme/compiler/parser.h>

/// Makes a parameter of `loop` for each (name value ...), and adds the values to `values`.
static void parse_bindings(Compiler* k, Value bindings, Node* loop, Node* values, bool has_steps) {
  for (Variable** end = &loop->variable; bindings != NIL; end = &(*end)->next_parameter) {
    Value binding = take(k, &bindings);
    *end = new_variable(k, name_of(k, take(k, &binding)));
    add_child(values, parse(k, take(k, &binding)));
    if (!has_steps) require_end(k, binding);
  }
}

static void move_children(Node* from, Node* to) {
  for (Node *child = from->first, *next = NULL; child != NULL; child = next) {
    next = child->next;
    add_child(to, child);
  }
}

/// Counts the calls of `self` in tail position. If `loop` is not null, they become its repeats.
static size_t tail_calls(Node* node, const Variable* self, size_t arguments, Node* loop) {
  size_t count = 0;
  for (;; node = node->kind == NODE_LOOP ? node->first : node->last) {
    if (node->kind == NODE_IF) {
      for (Node* test = node->first; test != node->last; test = test->next->next)
        count += tail_calls(test->next, self, arguments, loop);
    } else if (node->kind != NODE_AND && node->kind != NODE_OR && node->kind != NODE_BLOCK &&
               node->kind != NODE_LOOP) {
      break;
    }
  }
  if (node->kind != NODE_CALL || node->first->kind != NODE_LOCAL || node->first->variable != self ||
      node->count != arguments + 1) {
    return count;
  }
  if (loop != NULL) {
    node->kind = NODE_REPEAT;
    node->loop = loop;
    node->first = node->first->next;
    --node->count;
  }
  return count + 1;
}

static Node* parse_named_let(Compiler* k, Name* name, Value operands) {
  Node* const loop = new_node(k, NODE_LOOP, NULL);
  Node* const values = new_node(k, NODE_BLOCK, NULL);
  parse_bindings(k, take(k, &operands), loop, values, false);
  const Variable* const outer = k->newest;
  Variable* const self = new_variable(k, name);
  bring_into_scope(k, self);
  bring_parameters_into_scope(k, loop->variable);
  add_child(loop, parse_body(k, operands));
  leave_scope(k, outer);

  if (tail_calls(loop->first, self, values->count, NULL) == self->uses) {
    tail_calls(loop->first, self, values->count, loop);
    move_children(values, loop);
    return loop;
  }
  loop->kind = NODE_LAMBDA;
  loop->name = name;
  Node* const call = NODE(k, NODE_CALL, local_node(k, self));
  move_children(values, call);
  return NODE(k, NODE_BLOCK, bind_node(k, self, loop), call);
}

Node* parse_let(Compiler* k, Value operands) {
  const Value bindings = take(k, &operands);
  if (has_tag(bindings, TAG_SYMBOL)) return parse_named_let(k, name_of(k, bindings), operands);
  Node variables = {0};
  Node values = {0};
  parse_bindings(k, bindings, &variables, &values, false);
  Node* const block = new_node(k, NODE_BLOCK, NULL);
  Node* value = values.first;
  for (Variable* each = variables.variable; each != NULL; each = each->next_parameter) {
    Node* const next = value->next;
    add_child(block, bind_node(k, each, value));
    value = next;
  }
  const Variable* const outer = k->newest;
  bring_parameters_into_scope(k, variables.variable);
  add_child(block, parse_body(k, operands));
  leave_scope(k, outer);
  return block;
}

Node* parse_let_star(Compiler* k, Value operands) {
  const Variable* const outer = k->newest;
  Node* const block = new_node(k, NODE_BLOCK, NULL);
  for (Value bindings = take(k, &operands); bindings != NIL;) {
    Value binding = take(k, &bindings);
    Variable* const variable = new_variable(k, name_of(k, take(k, &binding)));
    add_child(block, bind_node(k, variable, parse(k, take(k, &binding))));
    require_end(k, binding);
    bring_into_scope(k, variable);
  }
  add_child(block, parse_body(k, operands));
  leave_scope(k, outer);
  return block;
}

Node* parse_do(Compiler* k, Value operands) {
  Node* const loop = new_node(k, NODE_LOOP, NULL);
  Node* const values = new_node(k, NODE_BLOCK, NULL);
  Value bindings = take(k, &operands);
  parse_bindings(k, bindings, loop, values, true);
  const Variable* const outer = k->newest;
  bring_parameters_into_scope(k, loop->variable);

  Value ending = take(k, &operands);
  Node* const choice = NODE(k, NODE_IF, parse(k, take(k, &ending)));
  add_child(choice, ending == NIL ? constant_node(k, UNSPECIFIED) : parse_sequence(k, ending));
  Node* const round = new_node(k, NODE_BLOCK, NULL);
  while (operands != NIL) add_child(round, parse(k, take(k, &operands)));
  Node* const repeat = new_node(k, NODE_REPEAT, NULL);
  repeat->loop = loop;
  for (; bindings != NIL; bindings = cdr(bindings)) {
    Value step = cdr(cdr(car(bindings)));
    add_child(repeat, parse(k, step == NIL ? car(car(bindings)) : take(k, &step)));
    require_end(k, step);
  }
  leave_scope(k, outer);

  add_child(loop, add_child(choice, add_child(round, repeat)));
  move_children(values, loop);
  return loop;
}
