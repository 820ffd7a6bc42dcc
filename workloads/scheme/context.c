#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tessera/workloads/scheme/context.h>

enum { FIRST_STACK = 1 << 10, LARGEST_STACK = 1 << 25 };  // in slots

bool append_bytes(Buffer* buffer, const char* bytes, size_t length) {
  if (buffer->length + length >= buffer->capacity) {
    const size_t capacity = 2 * (buffer->length + length) + 64;
    char* const grown = realloc(buffer->bytes, capacity);
    if (grown == NULL) return false;
    buffer->bytes = grown;
    buffer->capacity = capacity;
  }
  memcpy(buffer->bytes + buffer->length, bytes, length);
  buffer->bytes[buffer->length += length] = '\0';
  return true;
}

static void scan_context(tessera_visitor* visitor, void* data) {
  Context* const c = data;
  tessera_visit_stack(visitor, c->stack, (size_t)(c->top - c->stack),
                      (size_t)(c->lowest_written - c->stack));
  c->lowest_written = c->active;
  tessera_visit(visitor, &c->dynamic_state, 1);
  tessera_visit(visitor, &c->irritant, 1);
  tessera_visit(visitor, c->monitors, c->monitor_count);
}

bool open_context(Context* c, SchemeProgram* program, tessera_thread* thread) {
  *c = (Context){.program = program, .thread = thread, .dynamic_state = FALSE};
  c->frame = c->top = c->active = c->lowest_written = c->stack =
      malloc(FIRST_STACK * sizeof(Value));
  if (c->stack == NULL ||
      tessera_add_scanner(thread, "a Scheme stack", scan_context, c, &c->scanner) != TESSERA_OK) {
    end_for_lack_of_memory(program);
    return false;
  }
  c->stack_end = c->stack + FIRST_STACK;
  return true;
}

void close_context(Context* c) {
  c->top = c->stack;
  while (c->monitor_count != 0) tessera_monitor_exit(c->thread, c->monitors[--c->monitor_count]);
  tessera_remove_scanner(c->scanner);
  free(c->stack);
  free(c->monitors);
  free(c->buffer.bytes);
}

void grow_stack(Context* c, size_t slots) {
  const size_t frame = (size_t)(c->frame - c->stack);
  size_t size = (size_t)(c->stack_end - c->stack);
  if (frame + slots <= size) return;
  while (size < frame + slots) size *= 2;
  if (size > LARGEST_STACK) raise_error(c, TESSERA_NULL, "the recursion is too deep");
  Value* const stack = malloc(size * sizeof(Value));
  if (stack == NULL) out_of_memory(c);
  const size_t top = (size_t)(c->top - c->stack);
  memcpy(stack, c->stack, (size_t)(c->stack_end - c->stack) * sizeof(Value));
  free(c->stack);
  c->active = c->lowest_written = c->stack = stack;
  c->frame = stack + frame;
  c->top = stack + top;
  c->stack_end = stack + size;
}

void* with_room(Context* c, void* array, size_t count, size_t* capacity, size_t element_size) {
  if (count < *capacity) return array;
  void* const grown = reallocarray(array, 2 * count + 16, element_size);
  if (grown == NULL) out_of_memory(c);
  *capacity = 2 * count + 16;
  return grown;
}

void raise_error(Context* c, Value irritant, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(c->message, sizeof c->message, format, arguments);
  va_end(arguments);
  c->irritant = irritant;
  longjmp(c->escape, ERROR_RAISED);
}

void refuse(Context* c, Value given, const char* needed) {
  raise_error(c, given, "%s needs %s, and was given", c->who, needed);
}

void abandon(Context* c, SchemeEndingKind kind, int exit_status, const char* message) {
  SchemeEnding ending = {kind, exit_status};
  snprintf(ending.message, sizeof ending.message, "%s", message);
  end_program(c->program, &ending);
  longjmp(c->escape, PROGRAM_ENDED);
}

void end_for_lack_of_memory(SchemeProgram* program) {
  const tessera_status status = tessera_last_status();
  const bool is_known = status == TESSERA_OUT_OF_MEMORY || status == TESSERA_BAD_CONFIGURATION;
  SchemeEnding ending = {SCHEME_OUT_OF_MEMORY};
  snprintf(ending.message, sizeof ending.message, "%s",
           is_known ? tessera_last_message() : "out of memory: malloc has failed");
  end_program(program, &ending);
}

void out_of_memory(Context* c) {
  end_for_lack_of_memory(c->program);
  longjmp(c->escape, PROGRAM_ENDED);
}
