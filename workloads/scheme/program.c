#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tessera/workloads/scheme/compiler/compiler.h>
#include <tessera/workloads/scheme/context.h>
#include <tessera/workloads/scheme/interpreter.h>

void end_program(SchemeProgram* program, const SchemeEnding* ending) {
  pthread_mutex_lock(&program->mutex);
  const bool is_first = program->ending.kind == SCHEME_RUNNING;
  if (is_first) program->ending = *ending;
  pthread_mutex_unlock(&program->mutex);
  if (is_first && program->host.on_ending != NULL) program->host.on_ending(ending);
}

SchemeEnding scheme_ending(SchemeProgram* program) {
  pthread_mutex_lock(&program->mutex);
  const SchemeEnding ending = program->ending;
  pthread_mutex_unlock(&program->mutex);
  return ending;
}

bool scheme_has_threads(SchemeProgram* program) {
  pthread_mutex_lock(&program->mutex);
  const bool has_threads = program->threads != 0;
  pthread_mutex_unlock(&program->mutex);
  return has_threads;
}

static void scan_cells(tessera_visitor* visitor, void* data) {
  const SchemeProgram* const program = data;
  tessera_visit(visitor, program->cells, program->cell_count);
}

SchemeProgram* scheme_compile(tessera_thread* thread, SchemeSource source, SchemeHost host) {
  SchemeProgram* const program = malloc(sizeof *program);
  if (program == NULL) return NULL;
  *program = (SchemeProgram){.name = strdup(source.name),
                             .host = host,
                             .heap = tessera_heap_of(thread),
                             .mutex = PTHREAD_MUTEX_INITIALIZER,
                             .thread_ended = PTHREAD_COND_INITIALIZER};
  if (program->name == NULL || !define_types() ||
      tessera_add_scanner(thread, "a global or a constant", scan_cells, program,
                          &program->scanner) != TESSERA_OK) {
    end_for_lack_of_memory(program);
    return program;
  }
  Context context;
  if (open_context(&context, program, thread)) compile(&context, source);
  close_context(&context);
  return program;
}

Value call_in_new_context(SchemeProgram* program, tessera_thread* thread, Value procedure,
                          const Value* arguments, size_t count) {
  if (scheme_ending(program).kind != SCHEME_RUNNING) return TESSERA_NULL;
  Context context;
  const bool is_open = open_context(&context, program, thread);
  Value* const result = tessera_push_root(
      thread, is_open ? interpret(&context, procedure, arguments, count) : TESSERA_NULL);
  close_context(&context);
  return tessera_pop_roots(thread, result);
}

tessera_ref scheme_run(SchemeProgram* program, tessera_thread* thread) {
  if (scheme_ending(program).kind != SCHEME_RUNNING) return TESSERA_NULL;
  const Value entry = code_address(program->entry);
  const Value top_level = tessera_new_array_with(thread, types.closure, 1, &entry, 1);
  if (top_level != TESSERA_NULL) return call_in_new_context(program, thread, top_level, NULL, 0);
  end_for_lack_of_memory(program);
  return TESSERA_NULL;
}

tessera_ref scheme_call(SchemeProgram* program, tessera_thread* thread, tessera_ref procedure,
                        int32_t argument) {
  const Value value = fixnum(argument);
  return call_in_new_context(program, thread, procedure, &value, 1);
}

uint64_t scheme_bits_of(tessera_ref value) {
  return is_exact(value) ? (uint64_t)integer_in(value) : 0;
}

void scheme_destroy(SchemeProgram* program, tessera_thread* thread) {
  if (program == NULL) return;
  tessera_enter_blocking(thread);
  pthread_mutex_lock(&program->mutex);
  if (program->ending.kind == SCHEME_RUNNING) program->ending.kind = SCHEME_EXITED;
  while (program->threads != 0) pthread_cond_wait(&program->thread_ended, &program->mutex);
  pthread_mutex_unlock(&program->mutex);
  tessera_leave_blocking(thread);
  tessera_remove_scanner(program->scanner);
  free(program->code);
  free(program->places);
  free(program->cells);
  free(program->name);
  free(program);
}
