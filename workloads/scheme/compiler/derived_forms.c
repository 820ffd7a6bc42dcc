// Conditionals, guard, promises and quasiquote.

#include <tessera/workloads/scheme/compiler/parser.h>

static Node* parse_chain(Compiler* k, NodeKind kind, Value operands) {
  if (operands == NIL) return constant_node(k, boolean(kind == NODE_AND));
  Node* const node = new_node(k, kind, NULL);
  while (operands != NIL) add_child(node, parse(k, take(k, &operands)));
  return node;
}

Node* parse_and(Compiler* k, Value operands) { return parse_chain(k, NODE_AND, operands); }
Node* parse_or(Compiler* k, Value operands) { return parse_chain(k, NODE_OR, operands); }

Node* parse_when(Compiler* k, Value operands) {
  Node* const test = parse(k, take(k, &operands));
  return NODE(k, NODE_IF, test, parse_body(k, operands), constant_node(k, UNSPECIFIED));
}

Node* parse_unless(Compiler* k, Value operands) {
  Node* const test = parse(k, take(k, &operands));
  return NODE(k, NODE_IF, test, constant_node(k, UNSPECIFIED), parse_body(k, operands));
}

/// What follows a clause's test, where `=>` passes `tested` on.
static Node* parse_outcome(Compiler* k, Value forms, Variable* tested) {
  if (forms == NIL) return local_node(k, tested);
  if (!is_word(k, take(k, &(Value){forms}), "=>")) return parse_body(k, forms);
  forms = cdr(forms);
  Node* const call = NODE(k, NODE_CALL, parse(k, take(k, &forms)), local_node(k, tested));
  require_end(k, forms);
  return call;
}

static Node* parse_clauses(Compiler* k, Value clauses, Node* otherwise) {
  Node* const choice = new_node(k, NODE_IF, NULL);
  while (clauses != NIL) {
    Value clause = take(k, &clauses);
    const Value test = take(k, &clause);
    if (is_word(k, test, "else")) {
      require_end(k, clauses);
      return add_child(choice, parse_body(k, clause));
    }
    Node* const condition = parse(k, test);
    Variable* const tested = new_variable(k, NULL);
    Node* const outcome = parse_outcome(k, clause, tested);
    if (tested->uses != 0) {
      descend(k);
      Node* const rest =
          NODE(k, NODE_IF, local_node(k, tested), outcome, parse_clauses(k, clauses, otherwise));
      --k->depth;
      return add_child(choice, NODE(k, NODE_BLOCK, bind_node(k, tested, condition), rest));
    }
    add_child(add_child(choice, condition), outcome);
  }
  return add_child(choice, otherwise);
}

Node* parse_cond(Compiler* k, Value operands) {
  return parse_clauses(k, operands, constant_node(k, UNSPECIFIED));
}

Node* parse_case(Compiler* k, Value operands) {
  Variable* const key = new_variable(k, NULL);
  Node* const choice = new_node(k, NODE_IF, NULL);
  Node* const block = NODE(k, NODE_BLOCK, bind_node(k, key, parse(k, take(k, &operands))), choice);
  while (operands != NIL) {
    Value clause = take(k, &operands);
    Value data = take(k, &clause);
    if (is_word(k, data, "else")) {
      require_end(k, operands);
      add_child(choice, parse_outcome(k, clause, key));
      return block;
    }
    Node* const any = new_node(k, NODE_OR, NULL);
    while (data != NIL) {
      const Value datum = take(k, &data);
      const char* const same = is_number(datum) && !is_fixnum(datum) ? "eqv?" : "eq?";
      add_child(any, NODE(k, NODE_CALL, library_node(k, same), local_node(k, key),
                          constant_node(k, datum)));
    }
    add_child(choice, any->count != 0 ? any : constant_node(k, FALSE));
    add_child(choice, parse_outcome(k, clause, key));
  }
  add_child(choice, constant_node(k, UNSPECIFIED));
  return block;
}

// (%guard (lambda () body ...) (lambda (condition raise-again) (cond clause ... (else
// (raise-again)))))
Node* parse_guard(Compiler* k, Value operands) {
  Value clauses = take(k, &operands);
  Node* const handler = new_node(k, NODE_LAMBDA, NULL);
  handler->variable = new_variable(k, name_of(k, take(k, &clauses)));
  Variable* const raise_again = handler->variable->next_parameter = new_variable(k, NULL);
  const Variable* const outer = k->newest;
  bring_into_scope(k, handler->variable);
  add_child(handler, parse_clauses(k, clauses, NODE(k, NODE_CALL, local_node(k, raise_again))));
  leave_scope(k, outer);
  return NODE(k, NODE_CALL, library_node(k, "%guard"), parse_lambda(k, NIL, operands), handler);
}

Node* parse_delay(Compiler* k, Value operands) {
  return NODE(k, NODE_CALL, library_node(k, "%delay"), parse_lambda(k, NIL, operands));
}

Node* parse_cons_stream(Compiler* k, Value operands) {
  Node* const first = parse(k, take(k, &operands));
  return NODE(k, NODE_CALL, library_node(k, "cons"), first, parse_delay(k, operands));
}

static bool is_marked(Compiler* k, Value form, const char* mark) {
  return is_pair(form) && is_word(k, car(form), mark) && is_pair(cdr(form)) &&
         cdr(cdr(form)) == NIL;
}

static Node* parse_template(Compiler* k, Value form, unsigned level);

/// Adds a list that gives this element, or these elements, to a call of `append`.
static void add_element(Compiler* k, Node* call, Value form, unsigned level) {
  add_child(call,
            level == 0 && is_marked(k, form, "unquote-splicing")
                ? parse(k, car(cdr(form)))
                : NODE(k, NODE_CALL, library_node(k, "list"), parse_template(k, form, level)));
}

static Node* parse_template(Compiler* k, Value form, unsigned level) {
  const bool goes_in = is_marked(k, form, "quasiquote");
  if (goes_in || is_marked(k, form, "unquote") || is_marked(k, form, "unquote-splicing")) {
    if (!goes_in && level == 0) return parse(k, car(cdr(form)));
    return NODE(k, NODE_CALL, library_node(k, "list"), constant_node(k, car(form)),
                parse_template(k, car(cdr(form)), goes_in ? level + 1 : level - 1));
  }
  if (!is_pair(form) && !has_tag(form, TAG_VECTOR)) return constant_node(k, form);
  Node* const call = NODE(k, NODE_CALL, library_node(k, "append"));
  if (!is_pair(form)) {
    for (size_t n = 0; n < tessera_length(form); ++n) add_element(k, call, element(form, n), level);
    return NODE(k, NODE_CALL, library_node(k, "list->vector"), call);
  }
  do add_element(k, call, take(k, &form), level);
  while (is_pair(form) && !is_marked(k, form, "unquote"));
  return add_child(call, parse_template(k, form, level));
}

Node* parse_quasiquote(Compiler* k, Value operands) {
  const Value form = take(k, &operands);
  require_end(k, operands);
  return parse_template(k, form, 0);
}
