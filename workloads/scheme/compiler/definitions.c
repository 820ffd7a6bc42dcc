// Definitions, at the top level and in bodies. A body is gone through twice: the first pass brings
// all its names into scope, and the second parses their values.

#include <tessera/workloads/scheme/compiler/parser.h>

typedef enum Pass { DECLARING, DEFINING_LOCALS, DEFINING_GLOBALS } Pass;

typedef struct Body {
  Compiler* k;
  Pass pass;
  Node* block;
} Body;

/// The variable in which a record type's procedures find the type. It is not the type's own name,
/// which programs often give to the constructor too.
static Name* hidden_name_of(Compiler* k, Value title) {
  Name* const visible = name_of(k, title);
  if (visible->record_type == NULL || k->newest == NULL) {
    visible->record_type = allocate(k, sizeof(Name));
    *visible->record_type = (Name){visible->text, visible->length, title};
  }
  return visible->record_type;
}

/// True in the first pass, which needs nothing more of this definition.
static bool declare(const Body* body, Name* name) {
  if (body->pass == DEFINING_GLOBALS) name->syntax = NULL;
  if (body->pass != DECLARING) return false;
  if (name->local != NULL && name->local->binder == body->block)
    reject(body->k, name, "is defined twice");
  Variable* const variable = new_variable(body->k, name);
  variable->is_pending = true;
  variable->binder = body->block;
  bring_into_scope(body->k, variable);
  return true;
}

// The passes can disagree only if the first brought a keyword's name into scope.
static Variable* declared(const Body* body, const Name* name) {
  if (name->local == NULL || name->local->binder != body->block)
    reject(body->k, name, "cannot be defined in a body that redefines a keyword");
  return name->local;
}

static void define(const Body* body, Name* name, Node* value) {
  if (value->kind == NODE_LAMBDA) value->name = name;
  if (body->pass == DEFINING_GLOBALS) {
    add_child(body->block, set_global_node(body->k, name, value));
    return;
  }
  declared(body, name)->is_pending = false;
  add_child(body->block, bind_node(body->k, name->local, value));
}

// A procedure that calls only itself and older variables needs no box: it finds its own closure in
// its frame.
static void define_procedure(const Body* body, Name* name, Value parameters, Value forms) {
  if (body->pass == DEFINING_LOCALS) declared(body, name)->is_pending = false;
  descend(body->k);
  define(body, name, parse_lambda(body->k, parameters, forms));
  --body->k->depth;
}

static void add_definition(const Body* body, Value operands) {
  Compiler* const k = body->k;
  const Value target = take(k, &operands);
  Name* const name = name_of(k, is_pair(target) ? car(target) : target);
  if (declare(body, name)) return;
  if (is_pair(target)) {
    define_procedure(body, name, cdr(target), operands);
    return;
  }
  Value value = take(k, &operands);
  require_end(k, operands);
  if (syntax_of(k, value) != NULL && is_word(k, car(value), "lambda")) {
    value = cdr(value);
    const Value parameters = take(k, &value);
    define_procedure(body, name, parameters, value);
  } else {
    define(body, name, parse(k, value));
  }
}

/// A lambda with made-up parameters, and no body yet.
static Node* new_lambda(Compiler* k, size_t parameters) {
  Node* const lambda = new_node(k, NODE_LAMBDA, NULL);
  for (Variable** end = &lambda->variable; parameters-- != 0; end = &(*end)->next_parameter)
    *end = new_variable(k, NULL);
  return lambda;
}

static Node* record_constructor(Compiler* k, Name* type, Value parameters, Value fields) {
  Node* const lambda = new_lambda(k, 0);
  Node* const call = NODE(k, NODE_CALL, library_node(k, "%record"), variable_node(k, type));
  size_t unused = 0;
  for (Variable** end = &lambda->variable; parameters != NIL;
       end = &(*end)->next_parameter, ++unused)
    *end = new_variable(k, name_of(k, take(k, &parameters)));
  const Variable* const outer = k->newest;
  bring_parameters_into_scope(k, lambda->variable);
  for (Variable* each = lambda->variable; each != NULL; each = each->next_parameter)
    each->binder = lambda;
  while (fields != NIL) {
    Value field = take(k, &fields);
    Variable* const given = name_of(k, take(k, &field))->local;
    const bool is_given = given != NULL && given->binder == lambda;
    add_child(call, is_given ? local_node(k, given) : constant_node(k, FALSE));
    unused -= is_given;
  }
  leave_scope(k, outer);
  if (unused != 0) reject(k, type, "has a constructor whose parameters are not its fields");
  return add_child(lambda, call);
}

static void add_field(const Body* body, Name* type, Value field, size_t index) {
  Compiler* const k = body->k;
  take(k, &field);
  Name* const accessor = name_of(k, take(k, &field));
  if (!declare(body, accessor)) {
    Node* const lambda = new_lambda(k, 1);
    Node* const read = NODE(k, NODE_FIELD, local_node(k, lambda->variable), variable_node(k, type));
    read->number = index;
    define(body, accessor, add_child(lambda, read));
  }
  if (field == NIL) return;
  Name* const modifier = name_of(k, take(k, &field));
  require_end(k, field);
  if (declare(body, modifier)) return;
  Node* const lambda = new_lambda(k, 2);
  Node* const write =
      NODE(k, NODE_CALL, library_node(k, "%record-set!"), local_node(k, lambda->variable),
           variable_node(k, type), constant_node(k, fixnum((int64_t)index)),
           local_node(k, lambda->variable->next_parameter));
  define(body, modifier, add_child(lambda, write));
}

// A type is a new vector that holds its name.
static void add_record_type(const Body* body, Value operands) {
  Compiler* const k = body->k;
  const Value title = take(k, &operands);
  Name* const type = hidden_name_of(k, title);
  if (!declare(body, type))
    define(body, type, NODE(k, NODE_CALL, library_node(k, "vector"), constant_node(k, title)));

  Value signature = take(k, &operands);
  Name* const constructor = name_of(k, take(k, &signature));
  Name* const predicate = name_of(k, take(k, &operands));
  if (!declare(body, constructor))
    define(body, constructor, record_constructor(k, type, signature, operands));
  if (!declare(body, predicate)) {
    Node* const lambda = new_lambda(k, 1);
    Node* const test = NODE(k, NODE_CALL, library_node(k, "%record-of?"),
                            local_node(k, lambda->variable), variable_node(k, type));
    define(body, predicate, add_child(lambda, test));
  }
  for (size_t index = 1; operands != NIL; ++index) add_field(body, type, take(k, &operands), index);
}

static void add_form(const Body* body, Value form) {
  Compiler* const k = body->k;
  const Syntax syntax = syntax_of(k, form);
  if (syntax == parse_sequence) {
    for (form = cdr(form); form != NIL;) add_form(body, take(k, &form));
  } else if (syntax == misplaced_definition) {
    (is_word(k, car(form), "define") ? add_definition : add_record_type)(body, cdr(form));
  } else if (body->pass != DECLARING) {
    add_child(body->block, parse(k, form));
  }
}

void parse_top_level(Compiler* k, Value form, Node* block) {
  add_form(&(Body){k, DEFINING_GLOBALS, block}, form);
}

Node* parse_body(Compiler* k, Value forms) {
  const Variable* const outer = k->newest;
  Body body = {k, DECLARING, new_node(k, NODE_BLOCK, NULL)};
  for (; body.pass <= DEFINING_LOCALS; ++body.pass) {
    for (Value rest = forms; rest != NIL;) add_form(&body, take(k, &rest));
  }
  leave_scope(k, outer);
  if (body.block->count == 0 || body.block->last->kind == NODE_BIND)
    reject(k, NULL, "a body must end with an expression");
  return body.block->count == 1 ? body.block->first : body.block;
}

Node* parse_letrec(Compiler* k, Value operands) {
  const Variable* const outer = k->newest;
  const Value bindings = take(k, &operands);
  Body body = {k, DECLARING, new_node(k, NODE_BLOCK, NULL)};
  for (; body.pass <= DEFINING_LOCALS; ++body.pass) {
    for (Value rest = bindings; rest != NIL;) add_definition(&body, take(k, &rest));
  }
  add_child(body.block, parse_body(k, operands));
  leave_scope(k, outer);
  return body.block;
}

Node* misplaced_definition(Compiler* k, Value operands) {
  (void)operands;
  reject(k, NULL, "a definition belongs at the top level or in a body");
}
