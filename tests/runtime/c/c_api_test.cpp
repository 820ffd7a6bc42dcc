// The C API. The Scheme interpreter, which is C, tests it under load.

#if !TESSERA_SANITIZED
#include <oneapi/tbb/global_control.h>
#endif

#include <tessera/experiments/analysis/log_reader.hpp>
#include <tessera/runtime/tessera.h>
#include <tessera/tests/support/fixtures.hpp>

namespace tessera::test {
namespace {

struct Link {
  tessera_ref head, tail;
  std::uint64_t number;
};

Link* link_in(tessera_ref link) { return static_cast<Link*>(tessera_address(link)); }

std::string_view text_in(tessera_ref string) {
  return {static_cast<char*>(tessera_elements(string, 1)), tessera_length(string)};
}

void expect_failure(tessera_status status, const std::string& cause) {
  EXPECT_EQ(tessera_last_status(), status) << cause;
  EXPECT_THAT(tessera_last_message(), HasSubstr(cause));
}

class CApi : public testing::TestWithParam<const char*> {
 protected:
  static constexpr unsigned kLinkTag = TESSERA_FIRST_TAG;

  void SetUp() override {
    // No soft reference may go just because the machine is slow.
    const std::string flags =
        std::string{"--heap 16M --verify --pause-goal off --soft-ms-per-mib 3600000 "} + GetParam();
    ASSERT_EQ(tessera_heap_create(flags.c_str(), &heap), TESSERA_OK) << tessera_last_message();
    ASSERT_EQ(tessera_attach(heap, "test", &t), TESSERA_OK);
    link = define_link(nullptr, nullptr);
    ASSERT_EQ(tessera_define_reference_array("slots", kLinkTag + 1, &slots), TESSERA_OK);
    ASSERT_EQ(tessera_define_data_array("doubles", kLinkTag + 2, sizeof(double), &doubles),
              TESSERA_OK);
  }

  void TearDown() override {
    tessera_detach(t);
    tessera_heap_destroy(heap);
  }

  static tessera_record_type define_link(tessera_finalizer finalizer, void* data) {
    const tessera_field fields[] = {TESSERA_FIELD(Link, head), TESSERA_FIELD(Link, tail)};
    const tessera_record_description description{"link", kLinkTag,  sizeof(Link), fields,
                                                 2,      finalizer, data};
    tessera_record_type type{};
    EXPECT_EQ(tessera_define_record(&description, &type), TESSERA_OK);
    return type;
  }

  tessera_ref numbered(std::uint64_t number) const {
    const tessera_ref made = tessera_new(t, link);
    link_in(made)->number = number;
    return made;
  }

  tessera_ref* root(tessera_ref value) const { return tessera_push_root(t, value); }

  void collect_all() const {
    EXPECT_EQ(tessera_collect(t, TESSERA_COLLECT_FULL), TESSERA_OK);
    const Deadline deadline{"the finalizers to run"};
    EXPECT_EQ(tessera_wait_for_finalizers(t, TESSERA_FOREVER), TESSERA_OK);
  }

  tessera_heap* heap = nullptr;
  tessera_thread* t = nullptr;
  tessera_record_type link{};
  tessera_array_type slots{}, doubles{};
};

INSTANTIATE_TEST_SUITE_P(Sample, CApi,
                         testing::Values("", "--barrier card", "--collector refcount",
                                         "--pretenure-size 64"),
                         [](const auto& each) { return "with" + as_name(each.param); });

TEST_P(CApi, TheValuesOfANewObjectSurviveItsAllocation) {
  constexpr tessera_int kLength = 20'000;
  tessera_ref list = TESSERA_NULL;
  for (tessera_int i = 0; i < kLength; ++i) {
    const std::array values{tessera_from_int(-i), list};
    list = i % 2 == 0 ? tessera_new_with(t, link, values.data(), 2)
                      : tessera_new_array_with(t, slots, 2 + static_cast<std::size_t>(i) % 99,
                                               values.data(), 2);
  }
  for (tessera_int i = kLength; i-- > 0;) {
    ASSERT_EQ(tessera_tag(list), kLinkTag + static_cast<unsigned>(i % 2));
    ASSERT_NE(tessera_has_record_type(list, link), tessera_has_array_type(list, slots));
    const tessera_ref* const parts = i % 2 == 0 ? &link_in(list)->head : tessera_slots(list);
    ASSERT_EQ(tessera_to_int(tessera_load(&parts[0])), -i);
    list = tessera_load(&parts[1]);
  }
  for (const tessera_int n : {TESSERA_INT_MIN, TESSERA_INT_MAX})
    EXPECT_EQ(tessera_to_int(tessera_from_int(n)), n);
}

TEST_P(CApi, EachKindOfStoreIntoAnOldObjectIsNoticed) {
  const tessera_ref* const old = root(tessera_new_array(t, slots, 1000));
  collect_all();
  const tessera_ref stored = numbered(0);
  tessera_store(tessera_slots(*old), stored);
  const tessera_ref exchanged = numbered(300);
  EXPECT_EQ(tessera_exchange(tessera_slots(*old) + 300, exchanged), TESSERA_NULL);
  const tessera_ref swapped = numbered(600);
  tessera_ref expected = tessera_from_int(1);
  EXPECT_FALSE(tessera_compare_exchange(tessera_slots(*old) + 600, &expected, swapped));
  EXPECT_TRUE(tessera_compare_exchange(tessera_slots(*old) + 600, &expected, swapped));
  const tessera_ref filler = numbered(900);
  EXPECT_EQ(tessera_fill(t, *old, 900, 5, filler), TESSERA_OK);
  EXPECT_EQ(tessera_copy(t, *old, 150, *old, 300, 1), TESSERA_OK);
  tessera_collect(t, TESSERA_COLLECT_YOUNG);
  const tessera_ref copy = tessera_clone(t, *old);
  for (const std::size_t i : {0U, 300U, 600U, 900U})
    EXPECT_EQ(link_in(tessera_slots(copy)[i])->number, i);
  EXPECT_EQ(tessera_slots(copy)[150], tessera_slots(copy)[300]);
}

TEST_P(CApi, GlobalsPinsAndScannersAreRoots) {
  tessera_global* global = nullptr;
  tessera_pin* pin = nullptr;
  tessera_scanner* scanner = nullptr;
  ASSERT_EQ(tessera_global_create(t, TESSERA_NULL, &global), TESSERA_OK);
  tessera_global_set(global, numbered(1));
  const std::uint64_t hash = tessera_identity_hash(tessera_global_get(global));
  const tessera_ref pinned = tessera_new_array(t, doubles, 4);
  ASSERT_EQ(tessera_pin_create(t, pinned, &pin), TESSERA_OK);
  auto* const numbers = static_cast<double*>(tessera_elements(pinned, sizeof(double)));
  numbers[3] = 0.5;
  tessera_ref scanned = numbered(3);
  const auto scan = [](tessera_visitor* v, void* slot) {
    tessera_visit(v, static_cast<tessera_ref*>(slot), 1);
  };
  ASSERT_EQ(tessera_add_scanner(t, "mine", scan, &scanned, &scanner), TESSERA_OK);
  tessera_collect(t, TESSERA_COLLECT_YOUNG);
  collect_all();
  EXPECT_EQ(link_in(tessera_global_get(global))->number, 1U);
  EXPECT_EQ(tessera_identity_hash(tessera_global_get(global)), hash);
  EXPECT_EQ(numbers[3], 0.5);
  EXPECT_EQ(link_in(scanned)->number, 3U);

  char* text = nullptr;
  ASSERT_EQ(tessera_why_alive(t, scanned, &text), TESSERA_OK);
  EXPECT_STREQ(text, "host root (mine): link\n");
  std::free(text);
  ASSERT_EQ(tessera_live_histogram(t, &text), TESSERA_OK);
  EXPECT_THAT(text, HasSubstr(" 2 link\n"));
  std::free(text);
  tessera_global_destroy(global);
  tessera_pin_destroy(pin);
  tessera_remove_scanner(scanner);
}

TEST_P(CApi, ReferencesAreClearedAndQueued) {
  const tessera_ref* const queue = root(tessera_new_queue(t));
  tessera_ref* const target = root(numbered(1));
  const tessera_ref* const weak = root(tessera_new_weak(t, *target, *queue));
  const tessera_ref* const phantom = root(tessera_new_phantom(t, *target, *queue));
  const tessera_ref* const soft = root(tessera_new_soft(t, numbered(2), TESSERA_NULL));
  const tessera_ref value = tessera_new_with(t, link, target, 1);
  const tessera_ref* const ephemeron = root(tessera_new_ephemeron(t, *target, value, TESSERA_NULL));
  tessera_weak_handle* handle = nullptr;
  ASSERT_EQ(tessera_weak_handle_create(t, *target, &handle), TESSERA_OK);
  collect_all();
  EXPECT_EQ(tessera_tag(*weak), TESSERA_TAG_WEAK);
  EXPECT_EQ(tessera_reference_get(*weak), *target);
  EXPECT_EQ(tessera_reference_get(*phantom), TESSERA_NULL);
  EXPECT_TRUE(tessera_refers_to(*phantom, *target));
  EXPECT_EQ(link_in(tessera_ephemeron_value(*ephemeron))->head, *target);
  EXPECT_EQ(tessera_weak_handle_get(handle), *target);
  EXPECT_EQ(tessera_queue_wait(t, *queue, 1000), TESSERA_NULL);

  *target = TESSERA_NULL;
  collect_all();
  EXPECT_THAT((std::array{tessera_queue_poll(*queue), tessera_queue_poll(*queue)}),
              testing::UnorderedElementsAre(*weak, *phantom));
  EXPECT_EQ(tessera_reference_get(*ephemeron), TESSERA_NULL);
  EXPECT_EQ(tessera_weak_handle_get(handle), TESSERA_NULL);
  EXPECT_EQ(link_in(tessera_reference_get(*soft))->number, 2U);
  EXPECT_EQ(tessera_reference_clear(*soft), TESSERA_OK);
  EXPECT_EQ(tessera_reference_get(*soft), TESSERA_NULL);
  EXPECT_FALSE(tessera_reference_enqueue(*soft));
  tessera_weak_handle_destroy(handle);
}

TEST_P(CApi, ARecordMayBeAReference) {
  struct Entry {
    tessera_reference_base base;
    tessera_ref value;
  };
  const tessera_field value TESSERA_FIELD(Entry, value);
  tessera_record_description description{"Entry", 0, sizeof(Entry), &value, 1};
  tessera_record_type type{};
  EXPECT_EQ(tessera_define_reference(&description, TESSERA_TAG_SOFT, &type),
            TESSERA_INVALID_ARGUMENT)
      << "its base is too small";
  EXPECT_EQ(tessera_define_reference(&description, TESSERA_TAG_QUEUE, &type),
            TESSERA_INVALID_ARGUMENT);
  ASSERT_EQ(tessera_define_reference(&description, TESSERA_TAG_WEAK, &type), TESSERA_OK);
  EXPECT_EQ(tessera_new_reference(t, link, TESSERA_NULL, TESSERA_NULL), TESSERA_NULL);

  const tessera_ref* const queue = root(tessera_new_queue(t));
  tessera_ref* const key = root(numbered(1));
  const tessera_ref* const entry = root(tessera_new_reference(t, type, *key, *queue));
  const auto slot = [&] { return &static_cast<Entry*>(tessera_address(*entry))->value; };
  const tessera_ref kept = numbered(2);
  tessera_store(slot(), kept);
  collect_all();
  EXPECT_EQ(tessera_reference_get(*entry), *key);

  *key = TESSERA_NULL;
  collect_all();
  EXPECT_EQ(tessera_reference_get(*entry), TESSERA_NULL);
  EXPECT_EQ(tessera_queue_poll(*queue), *entry);
  EXPECT_EQ(link_in(tessera_load(slot()))->number, 2U);
}

TEST_P(CApi, FinalizersAndCleanupActionsRunAndMayAllocate) {
  std::uint64_t sum = 0;
  const tessera_record_type mortal = define_link(
      [](tessera_thread* thread, tessera_ref object, void* total) {
        tessera_ref* const self = tessera_push_root(thread, object);
        tessera_new_string(thread, "last words", 10);
        *static_cast<std::uint64_t*>(total) +=
            link_in(link_in(tessera_pop_roots(thread, self))->head)->number;
      },
      &sum);
  const tessera_ref held = numbered(40);
  const tessera_ref dying = tessera_new_with(t, mortal, &held, 1);
  const auto add_two = [](tessera_thread*, void* total) {
    *static_cast<std::uint64_t*>(total) += 2;
  };
  ASSERT_EQ(tessera_register_cleanup(t, dying, add_two, &sum), TESSERA_OK);
  collect_all();
  collect_all();
  EXPECT_EQ(sum, 42U);
  EXPECT_EQ(tessera_heap_statistics(heap).finalizers_run, 2U);

  tessera_enter_blocking(t);
  tessera_stop_finalizers(heap);
  tessera_leave_blocking(t);
  ASSERT_EQ(tessera_register_cleanup(t, numbered(0), add_two, &sum), TESSERA_OK);
  collect_all();
  EXPECT_EQ(sum, 42U);
}

TEST_P(CApi, ClassesAreDefinedUsedAndUnloaded) {
  const std::array<const char*, 2> names{"it", nullptr};
  const std::array<const char*, 2> statics{"shared", nullptr};
  const std::array<const char*, 2> numbers{"count", nullptr};
  const tessera_class_description description{.name = "Thing",
                                              .reference_fields = names.data(),
                                              .static_references = statics.data(),
                                              .static_numbers = numbers.data(),
                                              .string_constants = numbers.data()};
  tessera_ref* const loader = root(tessera_new_loader(t, "plugins", tessera_bootstrap_loader(t)));
  const tessera_ref* const type =
      root(tessera_define_class(t, *loader, &description, TESSERA_NULL));
  const tessera_ref* const instance = root(tessera_new_instance(t, *type));
  std::size_t offset = 0;
  ASSERT_EQ(tessera_reference_field(*type, "it", &offset), TESSERA_OK);
  const auto field = [&] {
    return static_cast<tessera_ref*>(tessera_address(*instance)) + offset / sizeof(tessera_ref);
  };
  const tessera_ref constant = tessera_resolve_constant(t, *type, 0);
  tessera_store(field(), constant);
  const tessera_ref kept = numbered(7);
  tessera_ref* static_slot = nullptr;
  ASSERT_EQ(tessera_static_reference(*type, "shared", &static_slot), TESSERA_OK);
  tessera_store(static_slot, kept);
  collect_all();
  ASSERT_EQ(tessera_static_reference(*type, "shared", &static_slot), TESSERA_OK);
  EXPECT_EQ(link_in(tessera_load(static_slot))->number, 7U);
  const std::string_view in_heap = text_in(tessera_new_string(t, "count", 5));
  const tessera_ref interned = tessera_intern(t, in_heap.data(), in_heap.size());
  EXPECT_EQ(interned, tessera_load(field()));
  EXPECT_EQ(tessera_class_of(*instance), tessera_find_class(*loader, "Thing"));
  std::uint64_t* count = nullptr;
  EXPECT_EQ(tessera_static_number(*type, "count", &count), TESSERA_OK);
  EXPECT_EQ(tessera_number_field(*type, "it", &offset), TESSERA_INVALID_ARGUMENT);
  EXPECT_EQ(tessera_length(tessera_new_instance_array(t, *type, 3)), 3U);
  tessera_pop_roots(t, loader);
  collect_all();
  EXPECT_EQ(tessera_heap_statistics(heap).classes_unloaded, 1U);
}

TEST_P(CApi, ThreadsBlockAndMeetAtMonitorsAndAListenerHearsOfPauses) {
  int pauses = 0;
  tessera_listener* listener = nullptr;
  const auto count = [](const tessera_delay* delay, void* n) {
    *static_cast<int*>(n) += delay->is_pause && delay->kind == std::string_view{"full"};
  };
  ASSERT_EQ(tessera_add_listener(heap, count, &pauses, &listener), TESSERA_OK);
  tessera_global* lock = nullptr;
  ASSERT_EQ(tessera_global_create(t, numbered(0), &lock), TESSERA_OK);
  ASSERT_EQ(tessera_monitor_enter(t, tessera_global_get(lock)), TESSERA_OK);
  EXPECT_EQ(tessera_monitor_wait(t, tessera_global_get(lock), 1000), TESSERA_TIMED_OUT);
  std::jthread other{[&] {
    tessera_thread* own = nullptr;
    ASSERT_EQ(tessera_attach(heap, nullptr, &own), TESSERA_OK);
    tessera_monitor_enter(own, tessera_global_get(lock));
    tessera_collect(own, TESSERA_COLLECT_FULL);
    tessera_monitor_notify(own, tessera_global_get(lock));
    tessera_monitor_exit(own, tessera_global_get(lock));
    tessera_detach(own);
  }};
  const Deadline deadline{"the other thread to notify this one and leave"};
  EXPECT_EQ(tessera_monitor_wait(t, tessera_global_get(lock), TESSERA_FOREVER), TESSERA_OK);
  EXPECT_EQ(tessera_monitor_exit(t, tessera_global_get(lock)), TESSERA_OK);
  tessera_enter_blocking(t);
  other.join();
  tessera_leave_blocking(t);
  tessera_remove_listener(listener);
  tessera_global_destroy(lock);
  EXPECT_EQ(pauses, 1);
}

TEST_P(CApi, AFullHeapIsAStatusAndTheHeapStillWorks) {
  constexpr std::size_t kLength = 6_MiB / sizeof(tessera_ref);
  tessera_ref* const hoard = root(tessera_new_array(t, doubles, 12_MiB / sizeof(double)));
  EXPECT_EQ(tessera_new_array_with(t, slots, kLength, hoard, 1), TESSERA_NULL);
  expect_failure(TESSERA_OUT_OF_MEMORY, "in a heap of 16 MiB");
  EXPECT_EQ(root(TESSERA_NULL), hoard + 1) << "the failed call has left no root behind";
  EXPECT_EQ(tessera_new_array(t, doubles, SIZE_MAX), TESSERA_NULL);
  expect_failure(TESSERA_OUT_OF_MEMORY, "larger than the heap");
  *hoard = TESSERA_NULL;
  EXPECT_NE(tessera_new_array(t, slots, kLength), TESSERA_NULL);
}

TEST_P(CApi, EachMistakeIsAStatusThatNamesItsCause) {
  tessera_heap* other = nullptr;
  EXPECT_EQ(tessera_heap_create("--heap lots", &other), TESSERA_BAD_CONFIGURATION);
  expect_failure(TESSERA_BAD_CONFIGURATION, "\"lots\" is not a size");
  tessera_thread* twice = nullptr;
  tessera_attach(heap, "again", &twice);
  expect_failure(TESSERA_WRONG_STATE, "attached already");
  tessera_new(t, {});
  expect_failure(TESSERA_INVALID_ARGUMENT, "has not been defined");
  tessera_array_type type{};
  tessera_define_data_array("bytes", TESSERA_TAG_WEAK, 1, &type);
  expect_failure(TESSERA_INVALID_ARGUMENT, "the tag of \"bytes\"");
  const tessera_field outside{"far", 64};
  const tessera_record_description description{"short", 0, 64, &outside, 1};
  tessera_define_record(&description, &link);
  expect_failure(TESSERA_INVALID_ARGUMENT, "the slot \"far\" of \"short\"");

  const tessera_ref* const array = root(tessera_new_array(t, slots, 4));
  tessera_new_array_with(t, slots, 0, array, 1);
  expect_failure(TESSERA_INVALID_ARGUMENT, "a slot for each value");
  const std::array<tessera_ref, 3> too_many{};
  for (int i = 0; i < 2; ++i) {  // the second time with room for the inline path
    EXPECT_EQ(tessera_new_with(t, link, too_many.data(), 3), TESSERA_NULL);
    EXPECT_EQ(tessera_new_array_with(t, doubles, 3, too_many.data(), 3), TESSERA_NULL);
    numbered(0);
  }
  tessera_new_phantom(t, *array, TESSERA_NULL);
  expect_failure(TESSERA_INVALID_ARGUMENT, "a queue is needed");
  tessera_fill(t, *array, 2, 3, TESSERA_NULL);
  expect_failure(TESSERA_OUT_OF_RANGE, "do not fit an array of 4");
  const tessera_ref data = tessera_new_array(t, doubles, 4);
  tessera_copy(t, *array, 0, data, 0, 1);
  expect_failure(TESSERA_INVALID_ARGUMENT, "different kinds of element");
  tessera_reference_get(*array);
  expect_failure(TESSERA_INVALID_ARGUMENT, "a reference is needed, and not slots");
  tessera_clone(t, tessera_from_int(3));
  expect_failure(TESSERA_INVALID_ARGUMENT, "an object is needed");
  EXPECT_EQ(tessera_monitor_exit(t, *array), TESSERA_WRONG_STATE);
  EXPECT_EQ(tessera_remove_external_memory(heap, 1), TESSERA_INVALID_ARGUMENT);
}

TEST(CApiLog, HasTheRequestsBetweenTheirMarks) {
  const ScratchFolder folder;
  tessera_heap* heap = nullptr;
  tessera_thread* t = nullptr;
  const std::string flags = "--heap 8M --events " + folder.file("log");
  ASSERT_EQ(tessera_heap_create(flags.c_str(), &heap), TESSERA_OK);
  ASSERT_EQ(tessera_attach(heap, "test", &t), TESSERA_OK);
  EXPECT_EQ(tessera_record_request(t, 0, 1000), TESSERA_OK);
  EXPECT_EQ(tessera_end_warmup(heap), TESSERA_OK);
  EXPECT_EQ(tessera_record_request(t, 5000, 5042), TESSERA_OK);
  EXPECT_EQ(tessera_end_measurement(heap), TESSERA_OK);
  EXPECT_EQ(tessera_record_request(t, 0, 3000), TESSERA_OK);
  tessera_detach(t);
  tessera_heap_destroy(heap);

  const experiments::Log log = experiments::read_log(folder.file("log"));
  const experiments::Samples measured = log.measured().requests_in(log.history);
  EXPECT_EQ(measured.count(), 1U);
  EXPECT_EQ(measured.total(), Duration{42});
}

struct Twig {
  Link own;
  tessera_ref children[3];
  Link links[2];
};

TEST_P(CApi, ArraysOfSlotsAndOfRecordsAreTraced) {
  const tessera_field fields[] = {TESSERA_FIELD(Twig, own.tail),
                                  TESSERA_FIELD_ARRAY(Twig, children),
                                  TESSERA_FIELD_OF_EACH(Twig, links, head)};
  tessera_record_description twig{"twig", 0, sizeof(Twig), fields, 3, nullptr, nullptr};
  tessera_array_type twigs{};
  ASSERT_EQ(tessera_define_record_array(&twig, &twigs), TESSERA_OK);
  const tessera_ref* const array = root(tessera_new_array(t, twigs, 4));
  const auto slot = [&](std::size_t element, std::size_t i) {
    Twig& one = static_cast<Twig*>(tessera_elements(*array, sizeof(Twig)))[element];
    return i < 3 ? &one.children[i] : i < 5 ? &one.links[i - 3].head : &one.own.tail;
  };
  collect_all();
  for (std::size_t i = 0; i < 6; ++i) {
    const tessera_ref made = numbered(i);
    tessera_store(slot(1, i), made);
  }
  ASSERT_EQ(tessera_copy(t, *array, 2, *array, 0, 2), TESSERA_OK);
  tessera_collect(t, TESSERA_COLLECT_YOUNG);
  for (std::size_t i = 0; i < 6; ++i) EXPECT_EQ(link_in(tessera_load(slot(3, i)))->number, i);

  char* path = nullptr;
  ASSERT_EQ(tessera_why_alive(t, tessera_load(slot(1, 4)), &path), TESSERA_OK);
  EXPECT_THAT(path, HasSubstr("element 1, field links[1].head"));
  std::free(path);
  EXPECT_NE(tessera_fill(t, *array, 0, 1, TESSERA_NULL), TESSERA_OK);
  twig.size = offsetof(Twig, links[1]);
  tessera_define_record_array(&twig, &twigs);
  expect_failure(TESSERA_INVALID_ARGUMENT, "\"links[1].head\" of \"twig\" is misaligned, outside");
  EXPECT_EQ(tessera_dump_heap(t, "/dev/null"), TESSERA_OK);
  tessera_dump_heap(t, "/dev/full");
  expect_failure(TESSERA_FAILED, "cannot write the heap dump \"/dev/full\": No space left");
}

#if !TESSERA_SANITIZED  // TSan's build has no oneTBB
TEST(CApiWorkerLimit, HoldsUntilItIsTakenBack) {
  const auto allowed = [] {
    return tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  };
  const std::size_t before = allowed();  // the tests' own, and the least limit wins
  for (const unsigned limit : {3U, 5U}) {
    EXPECT_EQ(tessera_set_worker_limit(limit), TESSERA_OK);
    EXPECT_EQ(allowed(), limit);
  }
  EXPECT_EQ(tessera_set_worker_limit(0), TESSERA_OK);
  EXPECT_EQ(allowed(), before);
}
#endif

}  // namespace
}  // namespace tessera::test
