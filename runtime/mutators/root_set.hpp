#pragma once

#include <algorithm>
#include <span>

#include <tessera/runtime/mutators/global_table.hpp>
#include <tessera/runtime/mutators/mutator_state.hpp>

namespace tessera {

enum class Globals : std::uint8_t { all, recent };

/// The roots of a stopped world, cut into pieces that workers can share out.
class RootSet {
 public:
  RootSet(std::span<MutatorState* const> mutators, GlobalTable& table, Globals which)
      : table_{table}, which_{which} {
    for (const MutatorState* mutator : mutators) {
      const std::span<Ref> slots = mutator->locals.slots();
      for (std::size_t at = 0; at < slots.size(); at += kPiece) {
        locals_.push_back(slots.subspan(at, std::min(kPiece, slots.size() - at)));
      }
    }
  }

  std::size_t globals() const {
    return which_ == Globals::all ? table_.all().size() : table_.recent().size();
  }

  std::size_t pieces() const { return locals_.size() + divide_up(globals(), kPiece); }

  /// Visits the slots of one piece that refer to an object.
  template <class Visit>
  void for_each_in(std::size_t piece, Visit&& visit) const {
    const auto visit_object = [&](Ref& slot) {
      if (is_object(slot)) visit(slot);
    };
    if (piece < locals_.size()) {
      std::ranges::for_each(locals_[piece], visit_object);
      return;
    }
    const std::size_t first = (piece - locals_.size()) * kPiece;
    for (std::size_t i = first; i < std::min(first + kPiece, globals()); ++i) {
      visit_object(which_ == Globals::all ? table_.all()[i].ref : table_.recent()[i]->ref);
    }
  }

 private:
  static constexpr std::size_t kPiece = 256;

  std::vector<std::span<Ref>> locals_;
  GlobalTable& table_;
  Globals which_;
};

}  // namespace tessera
