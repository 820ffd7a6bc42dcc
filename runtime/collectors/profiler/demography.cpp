#include <utility>

#include <tessera/regions/object/object.hpp>
#include <tessera/runtime/collectors/profiler/demography.hpp>

namespace tessera::internals::profiler {
namespace {

constexpr std::size_t kBytesPerSample = 512;
constexpr std::size_t kYoungestClass = 64_KiB;

constexpr std::size_t end_of_age_class(std::size_t index) { return kYoungestClass << 2 * index; }

/// Adds the bytes that have these ages to their classes, each with this weight.
void spread(std::vector<double>& classes, Range ages, double weight) {
  for (std::size_t i = 0; !ages.empty(); ++i) {
    const std::size_t end = std::clamp(end_of_age_class(i), ages.begin, ages.end);
    if (i == classes.size()) classes.emplace_back();
    classes[i] += static_cast<double>(end - std::exchange(ages.begin, end)) * weight;
  }
}

}  // namespace

// The first object of a buffer is the one that it was taken for. Its type may be that of a filler,
// if it is a large array of references that is still being zeroed.
void Demography::add_objects(Range objects) {
  for (Address object = objects.begin; object < objects.end;) {
    const std::size_t size = size_of(object);
    if (object == objects.begin || header_at(object).type() > TypeId::raw_words)
      add_object(object, size);
    object += size;
  }
}

void Demography::add_object(Address object, std::size_t size) {
  if (random_() % kBytesPerSample < size)
    samples_.push_back({object, totals_.allocated_bytes, size, std::max(size, kBytesPerSample)});
  const Header header = header_at(object);
  totals_.allocated_bytes += size;
  if (header.layout().is_array()) totals_.array_bytes += size;
  for_each_slot(object, header, [&](Address /*slot*/) { ++totals_.slots; });
  SizeClass& size_class = sizes_[std::bit_width(size - 1)];
  size_class = {std::bit_ceil(size), size_class.objects + 1, size_class.bytes + size};
}

void Demography::after_marking(const MarkBitmap& marks) {
  const std::size_t clock = totals_.allocated_bytes;
  const auto weight = static_cast<double>(clock - std::exchange(clock_at_last_trace_, clock));
  std::erase_if(samples_, [&](const Sample& sample) { return !marks.is_marked(sample.object); });
  spread(seen_, {0, clock}, weight);
  alive_.resize(seen_.size());
  for (const Sample& sample : samples_) {
    spread(alive_, {clock - sample.birth - sample.size, clock - sample.birth},
           weight * static_cast<double>(sample.weight) / static_cast<double>(sample.size));
  }
}

Profile Demography::profile() const {
  Profile profile = totals_;
  std::ranges::copy_if(sizes_, std::back_inserter(profile.sizes),
                       [](const SizeClass& size_class) { return size_class.objects != 0; });
  // Sampling can put a share a little over one.
  for (std::size_t i = 0; i < seen_.size(); ++i)
    profile.ages.push_back({end_of_age_class(i), std::min(alive_[i] / seen_[i], 1.0)});
  return profile;
}

}  // namespace tessera::internals::profiler
