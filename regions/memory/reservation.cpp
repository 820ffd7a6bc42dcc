#include <algorithm>
#include <mutex>

#include <fmt/format.h>
#include <sys/resource.h>

#include <tessera/regions/errors.hpp>
#include <tessera/regions/memory/free_runs.hpp>
#include <tessera/regions/memory/reservation.hpp>
#include <tessera/regions/os/mapping.hpp>

namespace tessera::internals {
namespace {

constexpr std::size_t kUnit = Reservation::kUnit;

// The other half of an address-space limit is left to stacks, side tables and malloc.
std::size_t permitted_size() {
  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  return std::min<std::size_t>(Reservation::kReach, limit.rlim_cur / 2 / kUnit * kUnit);
}

struct AddressSpace {
  AddressSpace() {
    const auto start = reinterpret_cast<std::uintptr_t>(mapping.bytes().data());
    base_of_heaps = mapping.bytes().data() + (align_up(start, kUnit) - start);
    size_of_heaps = size;
    free_units.add(1, size / kUnit - 1);
  }

  std::vector<Range> free_parts_of(Range range) const {
    std::vector<Range> parts;
    for (const auto& [end, first] : free_units.first_by_end()) {
      const Range part = overlap(range, {first * kUnit, end * kUnit});
      if (!part.empty()) parts.push_back(part);
    }
    return parts;
  }

  /// The free bytes of a range, shared out between a new window and those that overlap it.
  double prospect_of(Range range) const {
    double free = 0;
    double contested = 0;
    for (const Range part : free_parts_of(range)) {
      free += static_cast<double>(part.size());
      for (const Range other : windows)
        contested += static_cast<double>(overlap(part, other).size());
    }
    return free * free / (free + contested + 1);
  }

  // Windows go down from the top and whole shares up from the bottom, so that they meet last.
  Range choose_window(std::size_t bytes) const {
    const auto ending_at = [&](Address end) {
      const Address begin = std::max(less_by(end, bytes), kUnit);
      return Range{begin, begin + bytes};
    };
    std::vector candidates{ending_at(size)};
    for (const Range other : windows) candidates.push_back(ending_at(other.begin));
    for (const Range part : free_parts_of({0, size})) candidates.push_back(ending_at(part.end));
    return std::ranges::max(candidates, {}, [&](Range range) { return prospect_of(range); });
  }

  std::size_t size = permitted_size();
  Mapping mapping{size + kUnit, Mapping::Access::none};
  std::mutex mutex;
  FreeRuns free_units;
  std::vector<Range> windows;
};

AddressSpace& address_space() {
  static auto& space = *new AddressSpace;  // never destroyed: a heap may be static too
  return space;
}

}  // namespace

Reservation::Reservation(std::size_t bytes, Kind kind) : kind_{kind} {
  AddressSpace& space = address_space();
  const std::size_t units = divide_up(bytes, kUnit);
  if (const std::scoped_lock lock{space.mutex}; kind == Kind::whole) {
    if (const auto first = space.free_units.take_lowest(units))
      range_ = {*first * kUnit, (*first + units) * kUnit};
  } else if (units * kUnit < space.size) {
    range_ = space.windows.emplace_back(space.choose_window(units * kUnit));
  }
  if (range_.empty()) refuse(bytes);
}

// NOLINTNEXTLINE(bugprone-exception-escape): the constructor has made the address space already
Reservation::~Reservation() {
  if (kind_ == Kind::whole) {
    give_back(range_);
    return;
  }
  AddressSpace& space = address_space();
  const std::scoped_lock lock{space.mutex};
  space.windows.erase(std::ranges::find(space.windows, range_));
}

bool Reservation::take(Range units) {
  AddressSpace& space = address_space();
  const std::scoped_lock lock{space.mutex};
  return space.free_units.take_exactly(units.begin / kUnit, units.size() / kUnit);
}

void Reservation::give_back(Range units) {
  AddressSpace& space = address_space();
  const std::scoped_lock lock{space.mutex};
  space.free_units.add(units.begin / kUnit, units.size() / kUnit);
}

std::vector<Range> Reservation::free_parts() const {
  AddressSpace& space = address_space();
  const std::scoped_lock lock{space.mutex};
  return space.free_parts_of(range_);
}

std::size_t Reservation::total_size() { return address_space().size; }

void Reservation::refuse(std::size_t bytes) {
  AddressSpace& space = address_space();
  const std::scoped_lock lock{space.mutex};
  throw ConfigurationError{
      fmt::format("no room for a heap of {}: the heaps of this process share {} of addresses{}, "
                  "and {} is left",
                  format_size(bytes), format_size(space.size),
                  space.size < kReach ? " (half of ulimit -v)" : "",
                  format_size(space.free_units.longest() * kUnit))};
}

}  // namespace tessera::internals
