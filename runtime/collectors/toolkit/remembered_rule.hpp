#pragma once

#include <tessera/runtime/collectors/toolkit/generations.hpp>
#include <tessera/runtime/collectors/toolkit/verifier.hpp>

namespace tessera {

/// The verifier's rule for a heap with Generations: the log bits are right, and every old slot that
/// refers to a young or humongous object is remembered.
class RememberedRule {
 public:
  RememberedRule(Toolkit& toolkit, Generations& generations)
      : regions_{toolkit.regions},
        generations_{generations},
        logged_{toolkit.world.logs().slots},
        cards_{toolkit.world.logs().cards} {}

  std::string_view operator()(Edge edge) const;

  /// Whether the next young pause will look at it.
  bool is_logged(Address slot) const {
    return logged_.contains(slot) || (cards_ != nullptr && cards_->is_dirty(slot));
  }

 private:
  const RegionTable& regions_;
  Generations& generations_;
  SlotSet logged_;
  const CardTables* cards_;
};

}  // namespace tessera
