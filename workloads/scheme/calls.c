#include <stdio.h>

#include <tessera/workloads/scheme/interpreter.h>
#include <tessera/workloads/scheme/primitives/primitives.h>

/// Makes the caller's frame the current one, and gives the one that was.
static Value* return_by(Context* c, Value link) {
  Value* const frame = c->frame;
  c->next = instruction_at(c->program->code, link);
  c->frame -= c->next[-1].a;
  return frame;
}

_Noreturn static void refuse_count(Context* c, Value name, size_t count, size_t least,
                                   size_t most) {
  const size_t bound = count < least ? least : most;
  const char* const how = least == most ? "" : count < least ? "at least " : "at most ";
  raise_error(c, name, "%s takes %s%zu argument%s, and was given %zu%s", c->who, how, bound,
              bound == 1 ? "" : "s", count, name == TESSERA_NULL ? "" : ":");
}

static void call_primitive(Context* c, const Primitive* primitive, size_t count, Value link) {
  Value* const arguments = return_by(c, link);
  c->who = primitive->name;
  if (!takes(primitive, count))
    refuse_count(c, TESSERA_NULL, count, primitive->least, primitive->most);
  const Value result = primitive->run(c, arguments, count);
  arguments[0] = result;
}

void call_slowly(Context* c, Value procedure, size_t count, Value link) {
  const SchemeProgram* const program = c->program;
  c->top = c->frame + count;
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
    const size_t name_cell = program->places[entry - program->code].name_cell;
    c->who = name_cell != 0 ? "this procedure" : "a lambda";
    refuse_count(c, program->cells[name_cell], count, entry->c, takes_rest ? SIZE_MAX : entry->c);
  }
  grow_stack(c, (size_t)offset + entry->a);
  c->frame += offset;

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
  if (rest != NIL) refuse(c, list, "a list of at most four million arguments");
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
  c->frame = c->stack + depth;
  *return_by(c, element(continuation, depth)) = result;
}

void describe_place(const Context* c, char* text, size_t size) {
  const SchemeProgram* const program = c->program;
  const Value* frame = c->frame;
  for (const Instruction* next = c->next; next != program->code + HALT_INDEX;) {
    const Place* const place = &program->places[next - 1 - program->code];
    if (place->line != 0) {
      const Value name = program->cells[place->name_cell];
      snprintf(text, size, "%s:%u%s%.*s", program->name, place->line, name ? ": in " : "",
               name ? (int)tessera_length(name) : 0, name ? bytes_of(name) : "");
      return;
    }
    next = instruction_at(program->code, frame[place->link]);
    frame -= next[-1].a;
  }
  snprintf(text, size, "%s", program->name);
}
