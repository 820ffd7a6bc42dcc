#include <tessera/experiments/traces/format/bytes.hpp>
#include <tessera/experiments/traces/format/contents.hpp>

namespace tessera::traces {

// NOLINTBEGIN(misc-use-internal-linkage): the library finds these by their arguments
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ObjectType, name, form, slots, data_bytes, has_finalizer)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FramePlace, offset, size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Checkpoint, allocated_bytes, live_objects, live_bytes,
                                   jvm_live_objects, jvm_live_bytes, differing_objects, roots,
                                   most_differing_class, is_requested)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Statistics, allocations, stores, loads, waits, allocated_bytes,
                                   peak_live_bytes, largest_object_bytes, jvm_allocated_bytes,
                                   jvm_seen_bytes, checkpoints)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Contents, command, types, threads, registers, steps, checksum,
                                   statistics)
// NOLINTEND(misc-use-internal-linkage)

namespace {

constexpr std::uint32_t kMostRegisters = 1U << 26;
constexpr std::size_t kMostTypes = 1'000'000;

double share(std::uint64_t part, std::uint64_t whole) {
  return static_cast<double>(part) / static_cast<double>(std::max<std::uint64_t>(whole, 1));
}

double error_at(const Checkpoint& at) { return share(at.differing_objects, at.jvm_live_objects); }

// The library would cast a real number to an integer, which is undefined if it does not fit.
void check_numbers(const nlohmann::json& table) {
  for (std::vector pending{&table}; !pending.empty();) {
    const nlohmann::json& value = *pending.back();
    pending.pop_back();
    if (value.is_number() && !value.is_number_unsigned())
      throw Malformed{"its table of contents has a number that is no count"};
    if (!value.is_structured()) continue;
    for (const nlohmann::json& part : value) pending.push_back(&part);
  }
}

void check(const Contents& contents) {
  const auto require = [](bool condition, const char* failure) {
    if (!condition) throw Malformed{failure};
  };
  require(!contents.threads.empty() && contents.threads.size() <= kMostThreads,
          "it has no threads, or too many");
  require(contents.registers != 0 && contents.registers <= kMostRegisters,
          "it has no registers, or too many");
  require(contents.steps != 0, "it has no steps");
  require(!contents.types.empty() && contents.types.size() <= kMostTypes,
          "it has no types, or too many");
  for (const ObjectType& type : contents.types)
    require(type.form <= Form::data_array, "a type has an unknown form");
}

}  // namespace

double Statistics::allocated_share() const { return share(jvm_seen_bytes, jvm_allocated_bytes); }

Checkpoint Statistics::least_faithful() const {
  return checkpoints.empty() ? Checkpoint{} : std::ranges::max(checkpoints, {}, error_at);
}

double Statistics::live_error() const { return error_at(least_faithful()); }

double Statistics::root_share() const {
  double most = 0;
  for (const Checkpoint& at : checkpoints) most = std::max(most, share(at.roots, at.live_objects));
  return most;
}

Json statistics_json(const Statistics& statistics) { return nlohmann::json(statistics); }

std::string to_text(const Contents& contents) {
  return nlohmann::json(contents).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

Contents parse_contents(const std::string& text) try {
  const auto table = nlohmann::json::parse(text);
  check_numbers(table);
  auto contents = table.get<Contents>();
  check(contents);
  return contents;
} catch (const nlohmann::json::exception&) {
  throw Malformed{"its table of contents cannot be read"};
}

}  // namespace tessera::traces
