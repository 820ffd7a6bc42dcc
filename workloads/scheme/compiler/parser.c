#include <tessera/workloads/scheme/compiler/parser.h>

Value take(Compiler* k, Value* list) {
  if (!is_pair(*list)) reject(k, k->keyword, "lacks a part, or has one that is not a list");
  const Value first = car(*list);
  *list = cdr(*list);
  return first;
}

void require_end(Compiler* k, Value list) {
  if (list != NIL) reject(k, k->keyword, "has a part too many, or a stray dot");
}

bool is_word(Compiler* k, Value value, const char* word) {
  if (!has_tag(value, TAG_SYMBOL)) return false;
  const Name* const name = name_of(k, value);
  return name == name_called(k, word) && name->local == NULL;
}

Syntax syntax_of(Compiler* k, Value form) {
  if (!is_pair(form) || !has_tag(car(form), TAG_SYMBOL)) return NULL;
  const Name* const name = name_of(k, car(form));
  return name->local == NULL ? name->syntax : NULL;
}

Variable* new_variable(Compiler* k, Name* name) {
  Variable* const variable = allocate(k, sizeof *variable);
  variable->name = name;
  return variable;
}

void bring_into_scope(Compiler* k, Variable* variable) {
  variable->shadowed = variable->name->local;
  variable->older = k->newest;
  variable->name->local = k->newest = variable;
}

void leave_scope(Compiler* k, const Variable* outer) {
  for (; k->newest != outer; k->newest = k->newest->older)
    k->newest->name->local = k->newest->shadowed;
}

void bring_parameters_into_scope(Compiler* k, Variable* first) {
  for (Variable* each = first; each != NULL; each = each->next_parameter) bring_into_scope(k, each);
  for (Variable* each = first; each != NULL; each = each->next_parameter) {
    if (each->name->local != each) reject(k, each->name, "is bound twice");
  }
}

Node* variable_node(Compiler* k, Name* name) {
  if (name->local != NULL) return local_node(k, name->local);
  if (name->syntax != NULL) reject(k, name, "is a keyword, and not a variable");
  Node* const node = new_node(k, NODE_GLOBAL, NULL);
  node->name = name;
  node->is_library = k->is_in_library;
  return node;
}

Node* set_global_node(Compiler* k, Name* name, Node* value) {
  if (!k->is_in_library && name->is_in_library && !name->is_in_program) {
    name->next_redefined = k->redefined;
    k->redefined = name;
  }
  *(k->is_in_library ? &name->is_in_library : &name->is_in_program) = true;
  Node* const node = NODE(k, NODE_SET_GLOBAL, value);
  node->name = name;
  node->is_library = k->is_in_library;
  return node;
}

Node* parse(Compiler* k, Value expression) {
  if (has_tag(expression, TAG_SYMBOL)) return variable_node(k, name_of(k, expression));
  if (expression == NIL) reject(k, NULL, "() is no expression; the empty list is '()");
  if (!is_pair(expression)) return constant_node(k, expression);
  descend(k);
  const Syntax syntax = syntax_of(k, expression);
  const Name* const outer = k->keyword;
  k->keyword = syntax != NULL ? name_of(k, car(expression)) : name_called(k, "a call");
  Node* const node = syntax != NULL ? syntax(k, cdr(expression)) : new_node(k, NODE_CALL, NULL);
  while (syntax == NULL && expression != NIL) add_child(node, parse(k, take(k, &expression)));
  k->keyword = outer;
  --k->depth;
  return node;
}

Node* parse_sequence(Compiler* k, Value expressions) {
  Node* const block = new_node(k, NODE_BLOCK, NULL);
  do add_child(block, parse(k, take(k, &expressions)));
  while (expressions != NIL);
  return block->count == 1 ? block->first : block;
}

Node* parse_lambda(Compiler* k, Value parameters, Value body) {
  Node* const lambda = new_node(k, NODE_LAMBDA, NULL);
  for (Variable** end = &lambda->variable; parameters != NIL; end = &(*end)->next_parameter) {
    lambda->takes_rest = !is_pair(parameters);
    *end = new_variable(k, name_of(k, lambda->takes_rest ? parameters : car(parameters)));
    parameters = lambda->takes_rest ? NIL : cdr(parameters);
  }
  const Variable* const outer = k->newest;
  bring_parameters_into_scope(k, lambda->variable);
  add_child(lambda, parse_body(k, body));
  leave_scope(k, outer);
  return lambda;
}

static Node* parse_lambda_form(Compiler* k, Value operands) {
  const Value parameters = take(k, &operands);
  return parse_lambda(k, parameters, operands);
}

static Node* parse_quote(Compiler* k, Value operands) {
  const Value datum = take(k, &operands);
  require_end(k, operands);
  return constant_node(k, datum);
}

static Node* parse_if(Compiler* k, Value operands) {
  Node* const node = NODE(k, NODE_IF, parse(k, take(k, &operands)));
  add_child(node, parse(k, take(k, &operands)));
  add_child(node, operands == NIL ? constant_node(k, UNSPECIFIED) : parse(k, take(k, &operands)));
  require_end(k, operands);
  return node;
}

static Node* parse_set(Compiler* k, Value operands) {
  Name* const name = name_of(k, take(k, &operands));
  Node* const old_value = variable_node(k, name);
  Node* const value = parse(k, take(k, &operands));
  require_end(k, operands);
  // Reading a global first makes it an error to assign to one that was never defined.
  if (name->local == NULL) return NODE(k, NODE_BLOCK, old_value, set_global_node(k, name, value));
  Node* const node = NODE(k, NODE_SET_LOCAL, value);
  node->variable = name->local;
  node->variable->is_assigned = true;
  return node;
}

/// All of the library is there already.
static Node* parse_import(Compiler* k, Value operands) {
  (void)operands;
  return constant_node(k, UNSPECIFIED);
}

static Node* refuse_macro(Compiler* k, Value operands) {
  (void)operands;
  reject(k, NULL, "this Scheme has no macros");
}

static Node* refuse_unsupported(Compiler* k, Value operands) {
  (void)operands;
  reject(k, k->keyword, "is not in this Scheme");
}

void define_keywords(Compiler* k) {
  k->keyword = name_called(k, "a definition");
  static const struct {
    const char* name;
    Syntax syntax;
  } keywords[] = {{"quote", parse_quote},
                  {"quasiquote", parse_quasiquote},
                  {"lambda", parse_lambda_form},
                  {"if", parse_if},
                  {"set!", parse_set},
                  {"begin", parse_sequence},
                  {"define", misplaced_definition},
                  {"define-record-type", misplaced_definition},
                  {"let", parse_let},
                  {"let*", parse_let_star},
                  {"letrec", parse_letrec},
                  {"letrec*", parse_letrec},
                  {"do", parse_do},
                  {"and", parse_and},
                  {"or", parse_or},
                  {"when", parse_when},
                  {"unless", parse_unless},
                  {"cond", parse_cond},
                  {"case", parse_case},
                  {"guard", parse_guard},
                  {"import", parse_import},
                  {"define-syntax", refuse_macro},
                  {"let-syntax", refuse_macro},
                  {"case-lambda", refuse_unsupported},
                  {"let-values", refuse_unsupported},
                  {"let*-values", refuse_unsupported},
                  {"define-values", refuse_unsupported},
                  {"parameterize", refuse_unsupported},
                  {"delay", parse_delay},
                  {"cons-stream", parse_cons_stream}};
  for (size_t n = 0; n < COUNT_OF(keywords); ++n)
    name_called(k, keywords[n].name)->syntax = keywords[n].syntax;
}
