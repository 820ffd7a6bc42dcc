// A stack machine in C, whose stack is its own and whose values are tessera_refs.

#include <stdio.h>
#include <stdlib.h>

#include <tessera/runtime/tessera.h>

typedef struct Pair {
  tessera_ref first, rest;
} Pair;

typedef struct Machine {
  tessera_thread* thread;
  tessera_record_type pair;
  tessera_ref stack[16];
  size_t depth;
} Machine;

static void check(bool went_well) {
  if (went_well) return;
  fprintf(stderr, "%s\n", tessera_last_message());
  abort();
}

static void scan_stack(tessera_visitor* visitor, void* data) {
  Machine* const machine = data;
  tessera_visit(visitor, machine->stack, machine->depth);
}

/// Replaces the list on top of the stack with one that has `number` in front.
static void prepend(Machine* machine, tessera_int number) {
  tessera_ref* const top = &machine->stack[machine->depth - 1];
  const tessera_ref values[] = {tessera_from_int(number), *top};
  *top = tessera_new_with(machine->thread, machine->pair, values, 2);
  check(*top != TESSERA_NULL);
}

int main(void) {
  Machine machine = {0};
  const tessera_field slots[] = {TESSERA_FIELD(Pair, first), TESSERA_FIELD(Pair, rest)};
  const tessera_record_description pair = {
      .name = "pair", .size = sizeof(Pair), .slots = slots, .slot_count = 2};
  tessera_heap* heap = NULL;
  tessera_scanner* scanner = NULL;
  check(tessera_define_record(&pair, &machine.pair) == TESSERA_OK);
  check(tessera_heap_create(NULL, &heap) == TESSERA_OK);
  check(tessera_attach(heap, "main", &machine.thread) == TESSERA_OK);
  check(tessera_add_scanner(machine.thread, "stack", scan_stack, &machine, &scanner) == TESSERA_OK);

  machine.stack[machine.depth++] = TESSERA_NULL;
  for (tessera_int number = 1; number <= 3000000; ++number) prepend(&machine, number);
  Pair* const head = tessera_address(machine.stack[0]);
  tessera_store(&head->first, tessera_from_int(0));  // runs the write barrier

  long long sum = 0;
  for (tessera_ref list = machine.stack[0]; list != TESSERA_NULL;) {
    const Pair* const each = tessera_address(list);
    sum += tessera_to_int(tessera_load(&each->first));
    list = tessera_load(&each->rest);
  }
  printf("the sum is %lld\n", sum);

  tessera_remove_scanner(scanner);
  tessera_detach(machine.thread);
  tessera_heap_destroy(heap);
}

// Prints: the sum is 4499998500000
