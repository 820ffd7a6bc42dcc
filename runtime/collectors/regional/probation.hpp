#pragma once

#include <tessera/runtime/collectors/toolkit/generations.hpp>

namespace tessera::internals::regional {

/// The regions that were promoted in place, with no trace, and that a minor cycle may yet find
/// dead.
///
/// They share one rank, so the slots from one to another are not remembered. Hence they can leave
/// probation only all together, and each region that is promoted in place must join them or end it.
/// It changes only in pauses.
class Probation {
 public:
  Probation(const RegionTable& regions, Generations& generations)
      : table_{regions}, generations_{generations} {}

  std::size_t regions() const { return regions_.size(); }
  std::size_t slots() const {
    return slots_->size() * LogBuffer::kCapacity + generations_.remembered().probation_length();
  }

  /// For regions that have just been promoted in place, while the slots that refer to them are
  /// still in the slot log. No set has the slots that refer to an island, so one of those ends it.
  void admit(const Pause& pause, std::span<const RegionIndex> promoted) {
    const auto has_islands = [&](RegionIndex i) { return !table_.islands().in(i).empty(); };
    if (std::ranges::any_of(promoted, has_islands)) return end(pause);
    for (const RegionIndex region : promoted) generations_.states().begin_probation(region);
    regions_.insert(regions_.end(), promoted.begin(), promoted.end());
  }

  /// They become ordinary old regions. A minor cycle that is under way keeps the slots it has.
  void end(const Pause& /*pause*/) {
    if (regions_.empty()) return;
    for (const RegionIndex region : std::exchange(regions_, {}))
      generations_.states().end_probation(region);
    forget_slots();
  }

  /// A cleanup pause has freed some.
  void forget_freed(const Pause& /*pause*/) {
    std::erase_if(regions_, [&](RegionIndex i) { return table_[i].kind == RegionKind::free; });
    if (regions_.empty()) forget_slots();
  }

  /// The slots stay for the next minor cycle too, since the regions that survive this one do.
  MinorScope scope(const Pause& /*pause*/, double expected_live) {
    std::ranges::move(generations_.remembered().probation().take_all(),
                      std::back_inserter(*slots_));
    return {regions_, slots_, expected_live};
  }

  /// For the verifier.
  std::vector<Word> entries() const {
    std::vector<Word> all = generations_.remembered().probation().entries();
    for (const auto& buffer : *slots_) std::ranges::copy(buffer->entries(), back_inserter(all));
    return all;
  }

 private:
  void forget_slots() {
    generations_.remembered().probation().take_all();
    slots_ = std::make_shared<LogBuffers>();
  }

  const RegionTable& table_;
  Generations& generations_;
  std::vector<RegionIndex> regions_;
  std::shared_ptr<LogBuffers> slots_ = std::make_shared<LogBuffers>();
};

}  // namespace tessera::internals::regional
