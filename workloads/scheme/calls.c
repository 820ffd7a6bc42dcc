// These are the interpreter's rare paths, which interpreter.h declares.

#include <stdio.h>
#include <string.h>

#include <tessera/workloads/scheme/interpreter.h>
#include <tessera/workloads/scheme/primitives/primitives.h>

/// Makes the caller's frame the current one, and gives the one that was.
static Value* return_by(Context* c, Value link) {
  Value* const frame = c->frame;
  c->next = instruction_at(c->program->code, link);
  c->frame -= c->next[-1].a;
  return frame;
}

/// The name need not end with a zero.
_Noreturn static void refuse_count(Context* c, const char* name, size_t length, size_t count,
                                   size_t least, size_t most) {
  const size_t bound = count < least ? least : most;
  const char* const how = least == most ? "" : count < least ? "at least " : "at most ";
  raise_error(c, TESSERA_NULL, "%.*s takes %s%zu argument%s, and was given %zu", (int)length, name,
              how, bound, bound == 1 ? "" : "s", count);
}

static void call_primitive(Context* c, const Primitive* primitive, size_t count, Value link) {
  Value* const arguments = return_by(c, link);
  c->who = primitive->name;
  if (!takes(primitive, count))
    refuse_count(c, primitive->name, strlen(primitive->name), count, primitive->least,
                 primitive->most);
  const Value result = primitive->run(c, arguments, count);
  arguments[0] = result;
  c->call_site = NULL;
}

void call_slowly(Context* c, Value procedure, size_t count, Value link) {
  const SchemeProgram* const program = c->program;
  c->active = c->frame;
  c->top = c->frame + count;
  c->call_site = c->next;
  if (is_primitive(procedure)) {
    call_primitive(c, primitive_in(procedure), count, link);
    return;
  }

  // Until the new frame is whole, an error belongs to the caller.
  const ptrdiff_t offset = return_by(c, link) - c->frame;
  if (!has_tag(procedure, TAG_CLOSURE)) raise_error(c, procedure, "this is not a procedure:");
  const Instruction* const entry = instruction_at(program->code, element(procedure, 0));
  const bool takes_rest = entry->b == ANY_COUNT;
  if (count < entry->c || (count > entry->c && !takes_rest)) {
    const Value name = program->cells[program->places[entry - program->code].name_cell];
    refuse_count(c, name ? bytes_of(name) : "a lambda", name ? tessera_length(name) : 8, count,
                 entry->c, takes_rest ? SIZE_MAX : entry->c);
  }
  grow_stack(c, (size_t)offset + entry->a);
  c->frame += offset;
  c->call_site = NULL;

  Value* const closure = tessera_push_root(c->thread, procedure);
  tessera_poll(c->thread);
  Value* end = c->frame + entry->c;
  if (takes_rest) {
    const Value rest = new_list_of(c, end, count - entry->c);
    *end++ = rest;
  }
  end[0] = tessera_pop_roots(c->thread, closure);
  end[1] = link;
  c->next = entry + 1;
}

void apply_to_list(Context* c, Value procedure, Value list, Value link) {
  enum { MOST_ARGUMENTS = 1 << 22 };
  size_t count = 0;
  Value rest = list;
  for (; is_pair(rest) && count < MOST_ARGUMENTS; rest = cdr(rest)) ++count;
  if (rest != NIL) refuse(c, list, is_pair(rest) ? "four million arguments at most" : "a list");
  grow_stack(c, count + 2);
  // Another thread may be shortening the list.
  size_t copied = 0;
  for (; copied < count && is_pair(list); list = cdr(list)) c->frame[copied++] = car(list);
  call_slowly(c, procedure, copied, link);
}

// A continuation is a vector: a copy of the stack below the frame, and then the link.
Value capture_continuation(Context* c, Value link) {
  const size_t depth = (size_t)(c->frame - c->stack);
  const Value continuation = new_array_of(c, types.vector, c->stack, depth + 1);
  tessera_store(tessera_slots(continuation) + depth, link);
  return continuation;
}

void resume_continuation(Context* c, Value continuation, Value result) {
  const size_t depth = tessera_length(continuation) - 1;
  const size_t in_use = (size_t)(c->frame - c->stack);
  const size_t needed = depth + c->program->largest_frame;
  grow_stack(c, needed > in_use ? needed - in_use : 0);
  for (size_t n = 0; n < depth; ++n) c->stack[n] = element(continuation, n);
  note_return(c, c->stack);
  c->frame = c->stack + depth;
  *return_by(c, element(continuation, depth)) = result;
}

static void append_name(const SchemeProgram* program, const Place* place, char* text, size_t size) {
  const Value name = program->cells[place->name_cell];
  if (name == TESSERA_NULL || bytes_of(name)[0] == '%') return;
  const size_t used = strlen(text);
  snprintf(text + used, size - used, ": in %.*s", (int)tessera_length(name), bytes_of(name));
}

void describe_place(const Context* c, bool names_library, char* text, size_t size) {
  const SchemeProgram* const program = c->program;
  const Place* library = NULL;
  const Place* own =
      c->call_site != NULL ? &program->places[c->call_site - 1 - program->code] : NULL;
  const Value* frame = c->frame;
  for (const Instruction* next = c->next;
       (own == NULL || own->line == 0) && next != program->code + HALT_INDEX;) {
    library = own;
    own = &program->places[next - 1 - program->code];
    next = instruction_at(program->code, frame[own->link]);
    frame -= next[-1].a;
  }
  const bool is_known = own != NULL && own->line != 0;
  snprintf(text, size, is_known ? "%s:%u" : "%s", program->name, is_known ? own->line : 0);
  if (is_known) append_name(program, own, text, size);
  if (is_known && library != NULL && names_library) append_name(program, library, text, size);
}
