#pragma once

// How the replay finds an object that the journal names. A table of all objects would spoil the
// experiment, since the collector would trace the table. So the replay loads each object from
// another that refers to it, as the program did.
//
// An object may have a parent, which is one of its referrers, and the parents make a forest. An
// object has needs while it or a descendant will be named again. The invariant is that the top of
// every tree with needs is in a register.
//
// A top that is held only for its descendants is an orphan. The program may well have dropped it,
// and then the replay would keep garbage, so orphans give up their descendants where they can.

#include <tessera/experiments/traces/compiler/registers.hpp>

namespace tessera::traces {

class Paths {
 public:
  Paths(ShadowHeap& heap, Registers& registers, CodeWriter& code, Statistics& statistics)
      : heap_{heap}, registers_{registers}, code_{code}, statistics_{statistics} {}

  /// The JVM's table. It is the first object, and always a top.
  static constexpr Node kTable = 1;

  /// Gives a new object a register, and a future until `set_future` says otherwise.
  Register add(Thread thread, Node node);

  void set_future(Node node, Future future);

  /// Emits the loads that bring an object with needs into a register, which lasts until `settle`.
  Register fetch(Thread thread, Node node);

  /// These change a slot of an object that has been fetched, before the instruction that does so is
  /// emitted. The second spends less on each of the many slots of a bulk copy.
  void store(Thread thread, Edge edge, Node value);
  void store_copy(Thread thread, Edge edge, Node value);

  /// Ends an action.
  void settle(Thread thread);

  /// Chooses all parents anew, by a breadth-first search, which gives short paths and few tops.
  void renew();

 private:
  /// The way up from an object to a top that is in a register.
  struct Climb {
    std::uint32_t steps = 0;
    Node top = 0;
  };

  std::optional<Climb> climb(Node from, Node avoided);
  bool is_better_parent(Node holder, Node child);
  bool is_orphan(Node node);
  void note_if_orphan(Node node);
  bool take_spare_parent(Node node, Node avoided);
  void set_parent(Node node, Edge parent);
  void gain_need(Node node);
  void lose_need(Node node);

  Register load(Thread thread, Register holder, Node node, Registers::Purpose purpose);
  void overwrite(Thread thread, Edge edge, Node value);
  void make_top(Thread thread, Node node);
  Node dissolve(Thread thread, Node orphan);

  /// What `renew` has made of an object so far.
  enum class Standing : std::uint8_t { unreached, top, child };
  void adopt_all_under(Node top, std::span<Standing> standings);

  ShadowHeap& heap_;
  Registers& registers_;
  CodeWriter& code_;
  Statistics& statistics_;

  /// An orphan that stays is tried again, ever less often, since its heirs get fewer with time.
  struct Attempt {
    std::uint64_t due = 0;
    std::uint64_t patience = 0;
    Node orphan = 0;

    auto operator<=>(const Attempt&) const = default;
  };
  std::priority_queue<Attempt, std::vector<Attempt>, std::greater<>> attempts_;
  std::uint64_t actions_ = 0;
  std::vector<Node> path_;
};

}  // namespace tessera::traces
