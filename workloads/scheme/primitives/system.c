// Threads, monitors, the collector, and the program's end.

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <tessera/workloads/scheme/interpreter.h>
#include <tessera/workloads/scheme/primitives/primitives.h>

#define SECOND 1000000000
#define JIFFIES 1000000  // in a second
#define LONGEST_WAIT 100000000

typedef struct Launch {
  SchemeProgram* program;
  tessera_global* thunk;
} Launch;

static void forget(Launch* launch) {
  SchemeProgram* const program = launch->program;
  tessera_global_destroy(launch->thunk);
  free(launch);
  pthread_mutex_lock(&program->mutex);
  --program->threads;
  pthread_cond_broadcast(&program->thread_ended);
  pthread_mutex_unlock(&program->mutex);
}

static void* run_thread(void* data) {
  Launch* const launch = data;
  tessera_thread* thread = NULL;
  if (tessera_attach(launch->program->heap, NULL, &thread) == TESSERA_OK) {
    call_in_new_context(launch->program, thread, tessera_global_get(launch->thunk), NULL, 0);
    tessera_detach(thread);
  } else {
    end_for_lack_of_memory(launch->program);
  }
  forget(launch);
  return NULL;
}

PRIMITIVE(spawn) {
  Launch* const launch = malloc(sizeof *launch);
  if (launch == NULL || tessera_global_create(c->thread, x[0], &launch->thunk) != TESSERA_OK) {
    free(launch);
    out_of_memory(c);
  }
  launch->program = c->program;
  pthread_mutex_lock(&c->program->mutex);
  ++c->program->threads;
  pthread_mutex_unlock(&c->program->mutex);
  pthread_t id = 0;
  const int error = pthread_create(&id, NULL, run_thread, launch);
  if (error != 0) {
    forget(launch);
    errno = error;
    raise_error(c, TESSERA_NULL, "cannot start a thread: %m");
  }
  pthread_detach(id);
  return UNSPECIFIED;
}

static void leave_if_ended(Context* c) {
  if (scheme_ending(c->program).kind != SCHEME_RUNNING) longjmp(c->escape, PROGRAM_ENDED);
}

static Value outcome(Context* c, tessera_status status) {
  if (status == TESSERA_OUT_OF_MEMORY) out_of_memory(c);
  if (status == TESSERA_WRONG_STATE)
    raise_error(c, TESSERA_NULL, "this thread does not hold that lock");
  if (status == TESSERA_INVALID_ARGUMENT)
    raise_error(c, TESSERA_NULL, "a lock must be an object, such as a pair, a vector or a record");
  return UNSPECIFIED;
}

PRIMITIVE(lock) {
  c->monitors = with_room(c, c->monitors, c->monitor_count, &c->monitor_capacity, sizeof(Value));
  outcome(c, tessera_monitor_enter(c->thread, x[0]));
  c->monitors[c->monitor_count++] = x[0];
  return UNSPECIFIED;
}

PRIMITIVE(unlock) {
  outcome(c, tessera_monitor_exit(c->thread, x[0]));
  size_t n = c->monitor_count - 1;
  while (c->monitors[n] != x[0]) --n;
  c->monitors[n] = c->monitors[--c->monitor_count];
  return UNSPECIFIED;
}

/// It comes back now and then by itself, to see whether the program has ended.
PRIMITIVE(wait_on) {
  const tessera_status status = tessera_monitor_wait(c->thread, x[0], LONGEST_WAIT);
  leave_if_ended(c);
  return outcome(c, status);
}

PRIMITIVE(notify_all) { return outcome(c, tessera_monitor_notify_all(c->thread, x[0])); }

PRIMITIVE(sleep_for) {
  if (!is_number(x[0])) refuse(c, x[0], "a number of seconds");
  // NOLINTNEXTLINE(bugprone-infinite-loop): +inf.0 sleeps until the program ends
  for (double left = real_in(x[0]) * SECOND; left > 0; left -= LONGEST_WAIT) {
    tessera_enter_blocking(c->thread);
    nanosleep(&(struct timespec){0, left < LONGEST_WAIT ? (long)left : LONGEST_WAIT}, NULL);
    tessera_leave_blocking(c->thread);
    leave_if_ended(c);
  }
  return UNSPECIFIED;
}

PRIMITIVE(current_second) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return new_real(c, (double)now.tv_sec + (double)now.tv_nsec / SECOND);
}

PRIMITIVE(current_jiffy) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return new_integer(c, (int64_t)now.tv_sec * JIFFIES + now.tv_nsec / (SECOND / JIFFIES));
}

PRIMITIVE(jiffies_per_second) { return fixnum(JIFFIES); }

PRIMITIVE(collect_garbage) {
  tessera_collect(c->thread, TESSERA_COLLECT_FULL);
  return outcome(c, tessera_wait_for_finalizers(c->thread, TESSERA_FOREVER));
}

PRIMITIVE(command_line) {
  const SchemeHost* const host = &c->program->host;
  Value* const list = tessera_push_root(c->thread, NIL);
  for (size_t n = host->argument_count; n-- > 0;) {
    const Value word = new_string(c, host->arguments[n], strlen(host->arguments[n]));
    *list = cons(c, word, *list);
  }
  return tessera_pop_roots(c->thread, list);
}

PRIMITIVE(exit_program) {
  abandon(c, SCHEME_EXITED, is_exact(x[0]) ? (int)(integer_in(x[0]) & 255) : x[0] == FALSE, "");
}

PRIMITIVE(fail) { abandon(c, SCHEME_FAILED, 0, native_text(c, x[0])); }

PRIMITIVE(where) {
  char place[256];
  describe_place(c, false, place, sizeof place);
  return new_string(c, place, strlen(place));
}

PRIMITIVE(dynamic_state) {
  if (count == 1) c->dynamic_state = x[0];
  return c->dynamic_state;
}

const Primitive system_primitives[] = {
    {"%spawn", 1, 1, spawn},
    {"%lock", 1, 1, lock},
    {"%unlock", 1, 1, unlock},
    {"%wait", 1, 1, wait_on},
    {"notify-all", 1, 1, notify_all},
    {"sleep", 1, 1, sleep_for},
    {"current-second", 0, 0, current_second},
    {"current-jiffy", 0, 0, current_jiffy},
    {"jiffies-per-second", 0, 0, jiffies_per_second},
    {"collect-garbage", 0, 0, collect_garbage},
    {"command-line", 0, 0, command_line},
    {"%exit", 1, 1, exit_program},
    {"%fail", 1, 1, fail},
    {"%where", 0, 0, where},
    {"%dynamic-state", 0, 1, dynamic_state},
    {NULL},
};
