#include <tessera/regions/hole_lists.hpp>

namespace tessera::internals {
namespace {

constexpr std::size_t kLargestExact = 256;

Word& size_in(Address hole) { return *pointer_to<Word>(hole); }
Word& link_in(Address hole) { return *pointer_to<Word>(hole + sizeof(Word)); }

constexpr std::size_t index(int size_class) { return static_cast<std::size_t>(size_class); }
constexpr std::uint64_t bit_of(int size_class) { return std::uint64_t{1} << size_class % 64; }

}  // namespace

int HoleLists::class_of(std::size_t size) {
  if (size <= kLargestExact) return static_cast<int>(size / kAlignment);
  const int octave = std::countl_zero(kLargestExact) - std::countl_zero(size);
  const std::size_t quarter = (size >> octave) / (kLargestExact / 4) % 4;
  return static_cast<int>(kLargestExact / kAlignment + quarter) + 4 * octave;
}

int HoleLists::top_class() const {
  return filled_[1] != 0 ? 127 - std::countl_zero(filled_[1]) : 63 - std::countl_zero(filled_[0]);
}

std::size_t HoleLists::bytes(std::size_t needed) const {
  std::size_t sum = 0;
  for (int size_class = class_of(needed); size_class <= top_class(); ++size_class)
    sum += lists_[index(size_class)].bytes;
  return sum;
}

void HoleLists::add(Range hole) {
  if (hole.size() >= kSmallestHole) link(class_of(hole.size()), hole);
}

void HoleLists::splice(HoleLists& other) {
  for (int size_class = 0; size_class <= other.top_class(); ++size_class) {
    if (const List list = other.lists_[index(size_class)]; list.first != 0)
      append(size_class, list);
  }
  other = {};
}

Range HoleLists::take(std::size_t needed) {
  const int own = class_of(needed);
  if (first_of(own).size() >= needed) return pop(own);
  for (int above = own + 1; above < 128; above = (above | 63) + 1) {
    const std::uint64_t filled = filled_[index(above / 64)] >> above % 64;
    if (filled != 0) return pop(above + std::countr_zero(filled));
  }
  return {};
}

Range HoleLists::search(std::size_t needed) {
  const int own = class_of(needed);
  while (!first_of(own).empty()) {
    const Range hole = pop(own);
    if (hole.size() >= needed) return hole;
    link(own - 1, hole);
  }
  return {};
}

void HoleLists::link(int size_class, Range hole) {
  header_at(hole.begin) = {};
  size_in(hole.begin) = static_cast<Word>(hole.size());
  link_in(hole.begin) = 0;
  append(size_class, {hole.begin, hole.begin, hole.size()});
}

// At the end, so that holes are used in the order of their addresses.
void HoleLists::append(int size_class, List added) {
  List& list = lists_[index(size_class)];
  if (list.first == 0) {
    list.first = added.first;
    filled_[index(size_class / 64)] |= bit_of(size_class);
  } else {
    link_in(list.last) = pack(added.first);
  }
  list.last = added.last;
  list.bytes += added.bytes;
}

Range HoleLists::pop(int size_class) {
  const Range hole = first_of(size_class);
  const Address next = lists_[index(size_class)].first = unpack(link_in(hole.begin));
  if (next == 0) filled_[index(size_class / 64)] &= ~bit_of(size_class);
  __builtin_prefetch(pointer_to(next), 1);
  lists_[index(size_class)].bytes -= hole.size();
  return hole;
}

Range HoleLists::first_of(int size_class) const {
  const Address hole = lists_[index(size_class)].first;
  return hole != 0 ? Range{hole, hole + size_in(hole)} : Range{};
}

}  // namespace tessera::internals
