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

  std::size_t size = permitted_size();
  Mapping mapping{size + kUnit, Mapping::Access::none};
  std::mutex mutex;
  FreeRuns free_units;
};

AddressSpace& address_space() {
  static auto& space = *new AddressSpace;  // never destroyed: a heap may be static too
  return space;
}

}  // namespace

Reservation::Reservation(std::size_t bytes) {
  AddressSpace& space = address_space();
  const std::scoped_lock lock{space.mutex};
  const std::size_t units = divide_up(bytes, kUnit);
  const auto first = space.free_units.take_lowest(units);
  if (!first) {
    throw ConfigurationError{
        fmt::format("no room for a heap of {}: the heaps of this process share {} of addresses{}, "
                    "and {} is left",
                    format_size(bytes), format_size(space.size),
                    space.size < kReach ? " (half of ulimit -v)" : "",
                    format_size(space.free_units.longest() * kUnit))};
  }
  range_ = {*first * kUnit, (*first + units) * kUnit};
}

// NOLINTNEXTLINE(bugprone-exception-escape): the constructor has made the address space already
Reservation::~Reservation() {
  AddressSpace& space = address_space();
  const std::scoped_lock lock{space.mutex};
  space.free_units.add(range_.begin / kUnit, range_.size() / kUnit);
}

std::size_t Reservation::total_size() { return address_space().size; }

std::size_t Reservation::longest_free() {
  AddressSpace& space = address_space();
  const std::scoped_lock lock{space.mutex};
  return space.free_units.longest() * kUnit;
}

}  // namespace tessera
