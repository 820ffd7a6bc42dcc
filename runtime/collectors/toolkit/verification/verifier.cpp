#include <fmt/format.h>

#include <tessera/regions/object/object.hpp>
#include <tessera/runtime/collectors/toolkit/verification/verifier.hpp>

namespace tessera::internals {
namespace {

class Verifier {
 public:
  Verifier(const RegionTable& regions, std::uint64_t pause, const EdgeRule& rule)
      : regions_{regions}, heap_{regions.geometry().range()}, pause_{pause}, rule_{rule} {}

  void check_from(Ref root) {
    check(0, 0, root);
    while (!pending_.empty()) {
      const Address object = pending_.back();
      pending_.pop_back();
      // From the description and not the mask, so that the two are held against each other.
      const TypeDescription& type = *describe(header_at(object).type());
      if (!type.layout.is_array()) check_fields(object, object, type);
      if (!type.layout.is_array_with_slots()) continue;
      for (std::size_t i = 0; i < array_length(object); ++i) {
        const Address element = array_element(object, type.layout, i);
        type.references.empty() ? check_slot(object, element) : check_fields(object, element, type);
      }
    }
  }

 private:
  enum class Granule : std::uint8_t { unseen, start, inside };

  void check_fields(Address holder, Address start, const TypeDescription& type) {
    for (const FieldDescription& field : type.references) check_slot(holder, start + field.offset);
  }

  void check_slot(Address holder, Address slot) { check(holder, slot, slot_at(slot)); }

  void check(Address holder, Address slot, Ref ref) {
    const Address target = is_object(ref) ? target_of(ref) : 0;
    std::string_view problem = target != 0 ? discover(target) : "";
    if (problem.empty() && rule_) problem = rule_({holder, slot, target});
    if (problem.empty()) return;
    fail(fmt::format("verification failed at pause {}: {} holds {:#x}: {}", pause_,
                     name_of(holder, slot), target, problem));
  }

  std::string_view discover(Address object) {
    if (!heap_.contains(object)) return "it points outside the heap";
    const Region& region = regions_.of(object);
    const bool is_island = regions_.islands().contains(object);
    if (!is_island && region.kind == RegionKind::free) return "it points into a free region";
    if (!is_island && !region.objects.contains(object))
      return "it points past its region's objects";
    Granule* const first = granules_.as<Granule>() + (object - heap_.begin) / kAlignment;
    if (*first == Granule::start) return "";

    const Header header = header_at(object);
    if (header.is_forwarded()) return "its target is still forwarded";
    if (describe(header.type()) == nullptr) return "its target has no valid type";
    const std::size_t size = size_of(object);
    if (!is_island && size > region.objects.end - object)
      return "its target runs past its region's objects";
    const bool is_humongous = region.kind == RegionKind::humongous;
    if (is_humongous != regions_.geometry().is_humongous(size) ||
        (is_humongous && size != region.objects.size())) {
      return "its target's size does not suit its region";
    }
    const std::span<Granule> granules{first, is_humongous ? 1 : size / kAlignment};
    for (Granule& granule : granules) {
      if (std::exchange(granule, Granule::inside) != Granule::unseen) {
        return "its target overlaps another object";
      }
    }
    *first = Granule::start;
    pending_.push_back(object);
    return "";
  }

  std::string name_of(Address holder, Address slot) const {
    if (holder == 0) return "a root";
    const TypeDescription& type = *describe(header_at(holder).type());
    return fmt::format("{} of the {} at {:#x} ({})", slot_name(holder, slot), type.name, holder,
                       kRegionKindNames.at(static_cast<std::size_t>(regions_.of(holder).kind)));
  }

  const RegionTable& regions_;
  Range heap_;
  std::uint64_t pause_;
  const EdgeRule& rule_;
  Mapping granules_{heap_.size() / kAlignment, Mapping::Access::read_write};
  std::vector<Address> pending_;
};

}  // namespace

void verify_heap(const RegionTable& regions, Pause& pause, const EdgeRule& rule) {
  Verifier verifier{regions, pause.record().id, rule};
  const RootSet roots = pause.roots_to_read();
  for (std::size_t piece = 0; piece < roots.pieces(); ++piece) {
    roots.for_each_in(piece, [&](Ref root) { verifier.check_from(root); });
  }
  regions.islands().for_each([&](Address island) { verifier.check_from(ref_to(island)); });
}

void verify_marks(const RegionTable& regions, const MarkBitmap& marks, const Liveness& trace,
                  Pause& pause) {
  verify_heap(regions, pause, [&](Edge edge) -> std::string_view {
    const bool is_lost =
        edge.target != 0 && trace.covers(edge.target) && !marks.is_marked(edge.target);
    return is_lost ? "marking missed its target (was a barrier left out?)" : "";
  });
}

}  // namespace tessera::internals
