#include <cstring>

#include <tessera/barriers/log_bits.hpp>
#include <tessera/regions/reservation.hpp>

namespace tessera {

LogBits::LogBits(Range heap, bool pretouch) : memory_{entries_for(heap), pretouch} {}

std::span<std::byte> LogBits::entries_for(Range heap) {
  // Never destroyed, like the reservation that it describes.
  static const Mapping* const table = [] {
    auto* mapping = new Mapping{Reservation::total_size() / kBytesPerEntry, Mapping::Access::none};
    biased_table_ = reinterpret_cast<std::uintptr_t>(mapping->bytes().data()) -
                    reinterpret_cast<std::uintptr_t>(reservation_base) / kBytesPerEntry;
    return mapping;
  }();
  return table->bytes().subspan(heap.begin / kBytesPerEntry, heap.size() / kBytesPerEntry);
}

void LogBits::set(Range range, int value) {
  const std::size_t count = divide_up(range.end, kBytesPerEntry) - range.begin / kBytesPerEntry;
  std::memset(entry_pointer(pointer_to(range.begin)), value, count);
}

}  // namespace tessera
