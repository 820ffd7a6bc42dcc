#include <cstring>

#include <tessera/barriers/log_bits.hpp>
#include <tessera/regions/memory/reservation.hpp>

constinit __thread const uintptr_t* tessera_private_own_log_bits =
    &tessera::internals::LogBits::first_bias;

namespace tessera::internals {

LogBits::LogBits(Range heap, const Backing& backing) : memory_{entries_for(heap), backing} {}

std::span<std::byte> LogBits::entries_for(Range heap) {
  // Never destroyed, like the reservation that it describes.
  static const Mapping* const table = [] {
    auto* mapping = new Mapping{Reservation::total_size() / kBytesPerEntry, Mapping::Access::none};
    first_bias = reinterpret_cast<std::uintptr_t>(mapping->bytes().data()) -
                 reinterpret_cast<std::uintptr_t>(base_of_heaps) / kBytesPerEntry;
    return mapping;
  }();
  return table->bytes().subspan(heap.begin / kBytesPerEntry, heap.size() / kBytesPerEntry);
}

void LogBits::clear_exactly(Range range) {
  const auto bits_below = [](Address slot) { return (1U << position(slot_at(slot))) - 1; };
  const Address last = range.end - sizeof(Ref);
  const unsigned before = entry(slot_at(range.begin)).load() & bits_below(range.begin);
  const unsigned after = entry(slot_at(last)).load() & ~(2 * bits_below(last) + 1);
  clear(range);
  *entry_pointer(pointer_to(range.begin)) |= static_cast<std::uint8_t>(before);
  *entry_pointer(pointer_to(last)) |= static_cast<std::uint8_t>(after);
}

void LogBits::Table::fill(Range range, std::uint8_t value) const {
  const std::size_t count = divide_up(range.end, kBytesPerEntry) - range.begin / kBytesPerEntry;
  std::memset(entry_pointer(pointer_to(range.begin)), value, count);
}

}  // namespace tessera::internals
