#pragma once

// From data to trees.

#include <tessera/workloads/scheme/compiler/tree.h>

// parser.c: expressions, scopes and the core forms.
void define_keywords(Compiler* k);
Node* parse(Compiler* k, Value expression);
/// One or more expressions.
Node* parse_sequence(Compiler* k, Value expressions);
Node* parse_lambda(Compiler* k, Value parameters, Value body);
/// Null unless the form is a list that starts with a keyword.
Syntax syntax_of(Compiler* k, Value form);
/// Whether the value is this keyword. A local variable of the same name hides it.
bool is_word(Compiler* k, Value value, const char* word);

/// Takes the first element off a list. Both reject a form that has the wrong shape.
Value take(Compiler* k, Value* list);
void require_end(Compiler* k, Value list);

Variable* new_variable(Compiler* k, Name* name);
void bring_into_scope(Compiler* k, Variable* variable);
/// Ends the scope of all that are newer than `outer`.
void leave_scope(Compiler* k, const Variable* outer);
/// Brings a list of parameters into scope, whose names must differ.
void bring_parameters_into_scope(Compiler* k, Variable* first);
Node* variable_node(Compiler* k, Name* name);
Node* set_global_node(Compiler* k, Name* name, Node* value);

// definitions.c
Node* parse_body(Compiler* k, Value forms);
void parse_top_level(Compiler* k, Value form, Node* block);
Node* parse_letrec(Compiler* k, Value operands);
Node* misplaced_definition(Compiler* k, Value operands);

// binding_forms.c
Node* parse_let(Compiler* k, Value operands);
Node* parse_let_star(Compiler* k, Value operands);
Node* parse_do(Compiler* k, Value operands);

// derived_forms.c
Node* parse_and(Compiler* k, Value operands);
Node* parse_or(Compiler* k, Value operands);
Node* parse_when(Compiler* k, Value operands);
Node* parse_unless(Compiler* k, Value operands);
Node* parse_cond(Compiler* k, Value operands);
Node* parse_case(Compiler* k, Value operands);
Node* parse_guard(Compiler* k, Value operands);
Node* parse_delay(Compiler* k, Value operands);
Node* parse_cons_stream(Compiler* k, Value operands);
Node* parse_quasiquote(Compiler* k, Value operands);
