#include <algorithm>
#include <mutex>

#include <fmt/format.h>
#include <sys/resource.h>

#include <tessera/regions/errors.hpp>
#include <tessera/regions/free_runs.hpp>
#include <tessera/regions/mapping.hpp>
#include <tessera/regions/reservation.hpp>

namespace tessera {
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
    reservation_base = mapping.bytes().data() + (align_up(start, kUnit) - start);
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

  /// The bytes of a range that other heaps have taken, plus those that they may yet want.
  std::size_t rivalry_in(Range range) const {
    std::size_t bytes = range.size();
    for (const Range part : free_parts_of(range)) bytes -= part.size();
    for (const Range other : windows) bytes += overlap(range, other).size();
    return bytes;
  }

  // Windows go down from the top and whole shares up from the bottom, so that they meet last.
  Range choose_window(std::size_t bytes) const {
    Range best{size - bytes, size};
    std::size_t least = rivalry_in(best);
    for (const Range other : windows) {
      const Address end = std::max(other.begin, kUnit + bytes);
      if (const std::size_t rivalry = rivalry_in({end - bytes, end}); rivalry < least) {
        least = rivalry;
        best = {end - bytes, end};
      }
    }
    return best;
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

}  // namespace tessera
