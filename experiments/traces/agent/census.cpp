#include <array>

#include <tessera/experiments/traces/agent/census.hpp>

namespace tessera::traces {
namespace {

// A callback cannot use JNI, so it leaves a stranger with one of these as its class index.
constexpr unsigned kStrangerOnStack = 1;
constexpr unsigned kHiddenArray = 2;

struct Walk {
  ClassTable& classes;
  unsigned number;
  Census census;

  Tag stranger_tag(unsigned sort, bool is_in_jvm) const {
    return {
        .class_index = sort % 4, .census = number % (Tag::kCensuses + 1), .is_in_jvm = is_in_jvm};
  }
};

bool is_on_stack(jvmtiHeapReferenceKind kind) {
  return kind == JVMTI_HEAP_REFERENCE_STACK_LOCAL || kind == JVMTI_HEAP_REFERENCE_JNI_LOCAL ||
         kind == JVMTI_HEAP_REFERENCE_MONITOR;
}

// The JVM writes to an array of its own with no hook, so it is taken to hold the elements too.
bool is_in_jvm(jvmtiHeapReferenceKind kind, const jlong* holder) {
  if (kind == JVMTI_HEAP_REFERENCE_ARRAY_ELEMENT) return std::bit_cast<Tag>(*holder).is_in_jvm;
  return kind != JVMTI_HEAP_REFERENCE_FIELD && kind != JVMTI_HEAP_REFERENCE_STATIC_FIELD &&
         !is_on_stack(kind);
}

// NOLINTBEGIN(readability-non-const-parameter): the signature is JVMTI's
jint JNICALL visit_edge(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo* /*detail*/,
                        jlong /*class_tag*/, jlong /*holder_class_tag*/, jlong /*size*/,
                        jlong* tag_bits, jlong* holder, jint /*length*/, void* data) noexcept {
  auto& [classes, number, census] = *static_cast<Walk*>(data);
  auto tag = std::bit_cast<Tag>(*tag_bits);
  if (tag.census != number) {
    tag.census = number % (Tag::kCensuses + 1);
    tag.is_in_jvm = 0;
    if (tag.serial == 0 && !tag.is_class) tag.class_index = 0;
  }
  if (is_on_stack(kind)) {
    if (tag.serial != 0) census.on_stack.serials.push_back(tag.serial);
    if (tag.serial == 0 && !tag.is_class) tag.class_index = kStrangerOnStack;
  } else if (!tag.is_in_jvm && is_in_jvm(kind, holder)) {
    tag.is_in_jvm = 1;
    if (tag.serial != 0) census.in_jvm.serials.push_back(tag.serial);
  }
  *tag_bits = std::bit_cast<jlong>(tag);
  return JVMTI_VISIT_OBJECTS;
}

jint JNICALL count_object(jlong class_tag, jlong size, jlong* tag_bits, jint length,
                          void* data) noexcept {
  Walk& walk = *static_cast<Walk*>(data);
  const std::size_t type = std::bit_cast<Tag>(class_tag).class_index;
  ++walk.census.objects_by_class[type];
  walk.census.bytes += static_cast<std::uint64_t>(size);
  const auto tag = std::bit_cast<Tag>(*tag_bits);
  if (tag.serial == 0 && tag.census != walk.number &&
      (length == 0 || walk.classes[type].type.form == Form::reference_array))
    *tag_bits = std::bit_cast<jlong>(walk.stranger_tag(kHiddenArray, false));
  return 0;
}
// NOLINTEND(readability-non-const-parameter)

void find_strangers(Walk& walk) {
  const auto wanted = std::bit_cast<std::array<jlong, 4>>(std::array{
      walk.stranger_tag(0, true), walk.stranger_tag(kStrangerOnStack, false),
      walk.stranger_tag(kStrangerOnStack, true), walk.stranger_tag(kHiddenArray, false)});
  jint count = 0;
  jobject* objects = nullptr;
  check(jvmti->GetObjectsWithTags(wanted.size(), wanted.data(), &count, &objects, nullptr));
  Census& census = walk.census;
  for (jobject object : take(objects, count)) {
    const Tag tag = Tag::of(object);
    if (tag.class_index == kHiddenArray) {
      census.hidden_arrays.push_back(object);
    } else {
      (tag.is_in_jvm ? census.in_jvm : census.on_stack).strangers.push_back(object);
    }
  }
}

}  // namespace

// The walk from the roots cannot do the counting, because it skips the fields of class objects.
Census Census::take(ClassTable& classes, unsigned number) {
  Walk walk{classes, number, {std::vector<std::uint64_t>(classes.size())}};
  const jvmtiHeapCallbacks callbacks{.heap_iteration_callback = count_object,
                                     .heap_reference_callback = visit_edge};
  check(jvmti->FollowReferences(0, nullptr, nullptr, &callbacks, &walk));
  check(jvmti->IterateThroughHeap(0, nullptr, &callbacks, &walk));
  find_strangers(walk);
  return std::move(walk.census);
}

}  // namespace tessera::traces
