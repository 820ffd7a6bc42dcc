#include <algorithm>
#include <ranges>
#include <unordered_map>

#include <tessera/experiments/traces/compiler/lookahead.hpp>

namespace tessera::traces {
namespace {

// In actions. An object that is named for this long is unlikely to be an iterator or the like.
constexpr std::uint64_t kLasting = 1U << 16;

/// Hands out numbers from one, and reuses them.
class NumberPool {
 public:
  std::uint32_t take() {
    if (free_.empty()) return ++highest_;
    const std::uint32_t number = free_.back();
    free_.pop_back();
    return number;
  }
  void give_back(std::uint32_t number) { free_.push_back(number); }
  std::uint32_t highest() const { return highest_; }

 private:
  std::vector<std::uint32_t> free_;
  std::uint32_t highest_ = 0;
};

class BackwardPass {
 public:
  /// Returns false for an action that the second pass has no use for.
  bool rewrite(Action& action) {
    ++time_;
    if (action.kind == Action::Kind::checkpoint) has_passed_checkpoint_ = true;
    if (action.kind == Action::Kind::in_jvm) return rewrite_in_jvm(action);
    const std::uint64_t serial = action.object;
    action.other = mention(action.other);  // first, as the second pass takes it last
    action.object = mention(serial);
    if (action.kind == Action::Kind::make || action.kind == Action::Kind::clone) {
      const Known known = known_.extract(serial).mapped();
      names_.give_back(known.name);
      if (known.jvm_slot != 0) jvm_slots_.give_back(known.jvm_slot);
      action.numbers[2] = known.jvm_slot;
    }
    return true;
  }

  std::uint32_t names() const { return names_.highest(); }
  std::uint32_t jvm_slots() const { return jvm_slots_.highest(); }

 private:
  struct Known {
    std::uint32_t name = 0;
    std::uint32_t jvm_slot = 0;
    std::uint64_t last_named = 0;
  };

  std::uint64_t mention(std::uint64_t serial) {
    if (serial == 0) return 0;
    Known& known = known_[serial];
    if (known.name != 0) {
      const bool is_lasting = time_ - known.last_named > kLasting;
      return Mention{known.name, is_lasting ? Future::lasting : Future::brief}.packed();
    }
    known.name = names_.take();
    known.last_named = time_;
    return Mention{known.name, Future::none}.packed();
  }

  // What the JVM holds at a checkpoint has been alive since it was made, so the table may hold it
  // from then on. It keeps for good what the last checkpoint lists.
  bool rewrite_in_jvm(Action& action) {
    Known& known = known_[action.object];
    if (known.jvm_slot != 0) return false;
    action.object = 0;
    action.numbers[2] = known.jvm_slot = jvm_slots_.take();
    return has_passed_checkpoint_;
  }

  std::unordered_map<std::uint64_t, Known> known_;
  NumberPool names_;
  NumberPool jvm_slots_;
  std::uint64_t time_ = 0;
  bool has_passed_checkpoint_ = false;
};

}  // namespace

Lookahead look_ahead(const std::filesystem::path& journal, const std::filesystem::path& rewritten,
                     const std::function<void(double)>& on_progress) {
  Lookahead found;
  BackwardPass pass;
  JournalWriter writer{rewritten};
  consume_journal(journal, [&](JournalBlock block, double share) {
    found.types.insert(found.types.end(), block.new_types.rbegin(), block.new_types.rend());
    JournalBlock kept;
    kept.actions.reserve(block.actions.size());
    for (Action& action : block.actions | std::views::reverse) {
      found.threads = std::max<std::uint16_t>(found.threads, action.thread + 1);
      found.has_end |= action.kind == Action::Kind::end;
      if (pass.rewrite(action)) kept.actions.push_back(action);
    }
    std::ranges::reverse(kept.actions);
    writer.write(std::move(kept));
    on_progress(share);
  });
  writer.wait();
  std::ranges::reverse(found.types);
  found.names = pass.names();
  found.jvm_slots = pass.jvm_slots();
  return found;
}

}  // namespace tessera::traces
