// This defines the heap's types for Scheme's values, once in each process.

#include <pthread.h>

#include <tessera/workloads/scheme/stream.h>
#include <tessera/workloads/scheme/value.h>

Types types;

static bool are_defined;

static bool record(tessera_record_description description, tessera_record_type* type) {
  return tessera_define_record(&description, type) == TESSERA_OK;
}

static void finalize_port(tessera_thread* thread, Value port, void* unused) {
  (void)unused;
  free_stream(thread, *(Stream**)tessera_address(port));
}

static void define_once(void) {
  const tessera_field pair[] = {TESSERA_FIELD(Pair, car), TESSERA_FIELD(Pair, cdr)};
  const tessera_field box[] = {{"value", 0}};
  typedef tessera_record_description Record;
  are_defined =
      record((Record){"pair", TAG_PAIR, sizeof(Pair), pair, 2}, &types.pair) &&
      record((Record){"variable", TAG_BOX, sizeof(Value), box, 1}, &types.box) &&
      record((Record){"integer", TAG_INTEGER, sizeof(int64_t)}, &types.integer) &&
      record((Record){"real", TAG_REAL, sizeof(double)}, &types.real) &&
      record((Record){"port", TAG_PORT, sizeof(Stream*), .finalizer = finalize_port},
             &types.port) &&
      record((Record){"standard port", TAG_PORT, sizeof(Stream*)}, &types.standard_port) &&
      tessera_define_data_array("string", TAG_STRING, 1, &types.string) == TESSERA_OK &&
      tessera_define_data_array("bytevector", TAG_BYTEVECTOR, 1, &types.bytevector) == TESSERA_OK &&
      tessera_define_reference_array("vector", TAG_VECTOR, &types.vector) == TESSERA_OK &&
      tessera_define_reference_array("record", TAG_RECORD, &types.record) == TESSERA_OK &&
      tessera_define_reference_array("procedure", TAG_CLOSURE, &types.closure) == TESSERA_OK;
}

bool define_types(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, define_once);
  return are_defined;
}
