#pragma once

#include <tessera/workloads/scheme/context.h>
#include <tessera/workloads/scheme/stream.h>

typedef struct Compiler Compiler;
typedef struct Function Function;
typedef struct Name Name;
typedef struct Node Node;
typedef struct Variable Variable;

/// Parses a special form, given the list that follows its keyword.
typedef Node* (*Syntax)(Compiler* k, Value operands);

/// All that the compiler knows of one symbol.
struct Name {
  const char* text;
  size_t length;
  Value symbol;     // null for a name that no source has used yet
  Syntax syntax;    // null unless it is a keyword
  Variable* local;  // the innermost in scope
  /// The library and the program have globals of their own, so a program that redefines a name does
  /// not break the library. Zero until it has a cell.
  size_t library_cell, program_cell;
  bool is_in_library, is_in_program;
  Value primitive;
  const struct Inlined* inlined;
  Name* next_redefined;
  Name* record_type;
};

struct Variable {
  Name* name;  // null for one that the compiler made up
  Variable *shadowed, *older;
  Variable* next_parameter;
  const Node* binder;  // of a definition, or of a parameter of a record's constructor
  size_t uses;
  bool is_assigned;
  bool is_pending;  // its definition has not been parsed yet
  bool is_used_early;
  Function* owner;  // these two are the generator's
  uint16_t reg;
};

typedef enum NodeKind {  // and its children
  NODE_CONSTANT,
  NODE_LOCAL,
  NODE_GLOBAL,
  NODE_SET_LOCAL,   // the value
  NODE_SET_GLOBAL,  // the value
  NODE_IF,          // a test and its result, any number of times; and the result if all fail
  NODE_AND,         // one or more
  NODE_OR,          // one or more
  NODE_BLOCK,       // bindings and expressions in order; the last gives the value
  NODE_BIND,        // the first value of a variable that lasts to the end of the block
  NODE_LAMBDA,      // the body
  NODE_CALL,        // the procedure, and the arguments
  NODE_LOOP,        // the body, and the first value of each parameter
  NODE_REPEAT,      // the next value of each parameter of `loop`
  NODE_FIELD,       // a record, and the type that it must have
} NodeKind;

struct Node {
  NodeKind kind;
  Node *first, *last, *next;
  size_t count;  // of children
  Value value;
  Variable* variable;  // for a lambda or a loop, the first parameter
  Name* name;
  bool is_library;  // a global that means the library's
  bool takes_rest;
  Node* loop;
  size_t number;  // a top-level form's line, a field's index or where a loop's code starts
  uint16_t top;   // inside a loop
};

struct Compiler {
  Context* c;
  void* names;  // a tree for tsearch
  struct Block* blocks;
  Stream* source;
  const char* source_name;
  unsigned line;        // of the top-level form
  const Name* keyword;  // of the innermost form, for messages
  unsigned depth;
  bool is_in_library;
  Variable* newest;  // in scope
  Name* redefined;   // the library's names that the program defines or assigns to
};

/// Zeroed memory that lasts as long as the compiler.
void* allocate(Compiler* k, size_t size);
void free_compiler(Compiler* k);

Name* name_called(Compiler* k, const char* text);
Name* name_of(Compiler* k, Value symbol);

/// Ends the program. `about` may be null.
_Noreturn void reject(Compiler* k, const Name* about, const char* problem);
/// Each recursion of the compiler goes through this, and then lowers `depth` again.
void descend(Compiler* k);

/// The children end with a null.
Node* new_node(Compiler* k, NodeKind kind, Node* const* children);
#define NODE(k, kind, ...) new_node(k, kind, (Node* const[]){__VA_ARGS__, NULL})
Node* add_child(Node* parent, Node* child);
Node* constant_node(Compiler* k, Value value);
Node* local_node(Compiler* k, Variable* variable);
Node* bind_node(Compiler* k, Variable* variable, Node* value);
Node* library_node(Compiler* k, const char* name);
