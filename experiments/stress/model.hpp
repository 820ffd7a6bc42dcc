#pragma once

// The model of a stress program's graph. Every managed object carries the number of its twin, a
// plain record of what the object must hold. A thread changes both under the twin's lock.

#include <deque>

#include <tessera/regions/internal_names.hpp>
#include <tessera/runtime/heap.hpp>

namespace tessera::stress {

using Id = std::uint32_t;  // zero is null

enum class Kind : std::uint8_t {
  null,
  record,
  mortal,
  array,
  data,
  instance,
  weak,
  soft,
  ephemeron
};

struct Twin {
  Kind kind = Kind::null;
  std::size_t length = 0;  // of data
  std::vector<Id> slots;
  Id target = 0;  // of a reference
  Id value = 0;   // of an ephemeron

  std::atomic<bool> is_locked = false;
  std::atomic<std::uint64_t> hash = 0;
  std::atomic<bool> is_held = false;  // by a root, ever since it was made
  std::atomic<bool> was_queued = false;
  std::atomic<unsigned> finalizations_due = 0;  // its finalizer, and its cleanup actions
  std::uint64_t visits = 0;                     // counted under the object's monitor
};

struct Record {
  Field<Object> first;
  Id id;
  std::uint64_t visits;
  Field<Object> second;
  using Traced = Fields<&Record::first, &Record::second>;
};

class Model;

struct Mortal : Record {
  using Base = Record;
  Mortal(Id number, Model* owner) : Record{nullptr, number}, model{owner} {}
  static void finalize(Mutator& m, Ptr<Mortal> self);

  Model* model;
};

/// A Weak, a Soft or an Ephemeron with a number.
template <class Plain>
struct Numbered : Plain {
  using Base = Plain;
  template <class... Args>
  explicit Numbered(Id number, Args... args) : Plain{args...}, id{number} {}

  Id id;
};

using WeakCell = Numbered<Weak<Object>>;
using SoftCell = Numbered<Soft<Object>>;
using EphemeronCell = Numbered<Ephemeron<Object, Object>>;
using Objects = ReferenceArray<Object>;  // its first element is its number, as a small integer
using Words = Array<std::uint32_t>;      // each is its number plus the index

/// Ends the process if the heap and the model disagree.
inline void expect(bool condition, std::string_view failure) {
  if (!condition) fail(failure);
}

class Model {
 public:
  static constexpr std::size_t kBoardSlots = 48;

  Model(Mutator& m, std::size_t most_twins, std::size_t hoard_slots);

  Id add(Kind kind, std::size_t slots = 0);
  Twin& operator[](Id id) { return twins_[id]; }

  /// The number of an object, once its type and its contents are seen to suit its twin.
  Id identify(Ptr<Object> object);

  /// The nth slot that the twin knows of. An instance's second is a static field of its class.
  Field<Object>& slot(Ptr<Object> object, std::size_t n);

  /// Slots that threads race for with no lock and no twin. Resurrected objects land here too.
  /// Those after kBoardSlots are a hoard, which keeps the heap as full as the episode wants.
  Ptr<Objects> board() const { return board_; }
  Ptr<ReferenceQueue> queue() const { return queue_; }

  /// Compares all that the board and the queue reach, while no other thread uses the heap. If
  /// `garbage_is_gone`, what they do not reach must have been cleared and finalized.
  void check_everything(bool garbage_is_gone);

 private:
  Id number_in(Ptr<Object> object, Kind& kind) const;

  std::vector<Twin> twins_;
  std::atomic<Id> count_ = 1;
  Global<Objects> board_;
  Global<ReferenceQueue> queue_;
};

/// Holds a twin for a scope. Waiting polls, because the holder may be waiting for a pause.
class TwinLock {
 public:
  TwinLock(Mutator& m, Twin& twin);
  ~TwinLock() { twin_.is_locked.store(false, std::memory_order_release); }
  TwinLock(const TwinLock&) = delete;
  TwinLock& operator=(const TwinLock&) = delete;

 private:
  Twin& twin_;
};

}  // namespace tessera::stress
