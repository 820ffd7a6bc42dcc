#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tessera/workloads/scheme/compiler/tree.h>

typedef struct Block {
  struct Block* older;
  size_t left;
  char bytes[];
} Block;

void* allocate(Compiler* k, size_t size) {
  enum { BLOCK_SIZE = 64 << 10 };
  size = (size + 7) / 8 * 8;
  if (k->blocks == NULL || k->blocks->left < size) {
    const size_t capacity = size > BLOCK_SIZE ? size : BLOCK_SIZE;
    Block* const block = calloc(1, sizeof(Block) + capacity);
    if (block == NULL) out_of_memory(k->c);
    block->older = k->blocks;
    block->left = capacity;
    k->blocks = block;
  }
  return k->blocks->bytes + (k->blocks->left -= size);
}

static void keep_name(void* name) { (void)name; }

void free_compiler(Compiler* k) {
  tdestroy(k->names, keep_name);
  for (Block *block = k->blocks, *older = NULL; block != NULL; block = older) {
    older = block->older;
    free(block);
  }
}

static int compare_names(const void* left, const void* right) {
  const Name* const x = left;
  const Name* const y = right;
  if (x->length != y->length) return x->length < y->length ? -1 : 1;
  return memcmp(x->text, y->text, x->length);
}

static Name* find_name(Compiler* k, const char* text, size_t length) {
  const Name wanted = {text, length};
  Name** const found = (Name**)tfind(&wanted, &k->names, compare_names);
  if (found != NULL) return *found;
  Name* const name = allocate(k, sizeof *name);
  *name = wanted;
  if (tsearch(name, &k->names, compare_names) == NULL) out_of_memory(k->c);
  return name;
}

Name* name_called(Compiler* k, const char* text) { return find_name(k, text, strlen(text)); }

Name* name_of(Compiler* k, Value symbol) {
  if (!has_tag(symbol, TAG_SYMBOL)) reject(k, NULL, "a name must be a symbol");
  Name* const name = find_name(k, bytes_of(symbol), tessera_length(symbol));
  name->symbol = symbol;
  return name;
}

void reject(Compiler* k, const Name* about, const char* problem) {
  enum { LONGEST_NAME = 80 };
  const int length = about == NULL                  ? 0
                     : about->length < LONGEST_NAME ? (int)about->length
                                                    : LONGEST_NAME;
  raise_error(k->c, TESSERA_NULL, "%s:%u: %.*s%s%s", k->source_name, k->line, length,
              about != NULL ? about->text : "", about != NULL ? " " : "", problem);
}

void descend(Compiler* k) {
  if (++k->depth > 4000) reject(k, NULL, "this form is nested too deeply");
}

Node* new_node(Compiler* k, NodeKind kind, Node* const* children) {
  Node* const node = allocate(k, sizeof *node);
  node->kind = kind;
  for (; children != NULL && *children != NULL; ++children) add_child(node, *children);
  return node;
}

Node* add_child(Node* parent, Node* child) {
  *(parent->count++ == 0 ? &parent->first : &parent->last->next) = child;
  parent->last = child;
  child->next = NULL;
  return parent;
}

Node* constant_node(Compiler* k, Value value) {
  Node* const node = new_node(k, NODE_CONSTANT, NULL);
  node->value = value;
  return node;
}

Node* local_node(Compiler* k, Variable* variable) {
  Node* const node = new_node(k, NODE_LOCAL, NULL);
  node->variable = variable;
  ++variable->uses;
  if (variable->is_pending) variable->is_used_early = true;
  return node;
}

Node* bind_node(Compiler* k, Variable* variable, Node* value) {
  Node* const node = NODE(k, NODE_BIND, value);
  node->variable = variable;
  return node;
}

Node* library_node(Compiler* k, const char* name) {
  Node* const node = new_node(k, NODE_GLOBAL, NULL);
  node->name = name_called(k, name);
  node->is_library = true;
  return node;
}
