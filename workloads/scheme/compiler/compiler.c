#include <string.h>

#include <tessera/workloads/scheme/compiler/compiler.h>
#include <tessera/workloads/scheme/compiler/generator.h>
#include <tessera/workloads/scheme/compiler/parser.h>
#include <tessera/workloads/scheme/embedded.h>
#include <tessera/workloads/scheme/reader.h>

/// Pushes a root with a list of (line . form).
static Value* read_source(Compiler* k, SchemeSource source) {
  Context* const c = k->c;
  const size_t mark = source.length >= 3 && memcmp(source.text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
  k->source = open_input_text(c->thread, source.text + mark, source.length - mark);
  if (k->source == NULL) out_of_memory(c);
  Value* const head = tessera_push_root(c->thread, cons(c, NIL, NIL));
  Value* const last = tessera_push_root(c->thread, *head);
  for (unsigned line = 0;;) {
    const Value form = read_datum(c, k->source, source.name, true, &line);
    if (form == END_OF_FILE) break;
    const Value pair = cons(c, cons(c, fixnum(line), form), NIL);
    tessera_store(&pair_in(*last)->cdr, pair);
    *last = pair;
  }
  tessera_pop_roots(c->thread, last);
  free_stream(c->thread, k->source);
  k->source = NULL;
  *head = cdr(*head);
  return head;
}

static void compile_sources(Compiler* k, SchemeSource source) {
  const Value* const library_forms = read_source(k, scheme_library);
  const Value* const program_forms = read_source(k, source);
  define_keywords(k);
  define_built_ins(k);

  k->is_in_library = true;
  k->source_name = scheme_library.name;
  Node* const library = new_node(k, NODE_BLOCK, NULL);
  for (Value rest = *library_forms; rest != NIL; rest = cdr(rest)) {
    k->line = (unsigned)fixnum_in(car(car(rest)));
    parse_top_level(k, cdr(car(rest)), library);
  }

  k->is_in_library = false;
  k->source_name = source.name;
  Node* const forms = new_node(k, NODE_BLOCK, NULL);
  for (Value rest = *program_forms; rest != NIL; rest = cdr(rest)) {
    add_child(forms, new_node(k, NODE_BLOCK, NULL));
    forms->last->number = k->line = (unsigned)fixnum_in(car(car(rest)));
    parse_top_level(k, cdr(car(rest)), forms->last);
  }

  SchemeProgram* const program = k->c->program;
  program->entry = generate_program(k, library, forms);
  program->error_cell = cell_of(k, library_node(k, "%primitive-error"));
}

/// It is a function of its own so that `k` is no local of the one that calls setjmp.
__attribute__((noinline)) static void try_to_compile(Compiler* k, SchemeSource source) {
  switch (setjmp(k->c->escape)) {
    case 0:
      compile_sources(k, source);
      break;
    case ERROR_RAISED:
      abandon(k->c, SCHEME_FAILED, 0, k->c->message);
    default:
      break;
  }
}

void compile(Context* c, SchemeSource source) {
  Compiler k = {c};
  Value* const roots = tessera_push_root(c->thread, NIL);
  try_to_compile(&k, source);
  tessera_pop_roots(c->thread, roots);
  free_stream(c->thread, k.source);
  free_compiler(&k);
}
