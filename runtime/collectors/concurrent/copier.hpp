#pragma once

// One thread's means of moving objects beside the program. Nobody writes to an original, so any
// thread may copy one. It copies first, and then swaps the forwarding reference into the header. A
// pause does it the other way round, but here a mutator that found the reference would have to wait
// for the copy. A thread that loses the swap uses the same space for its next copy.

#include <tessera/regions/race_points.hpp>
#include <tessera/runtime/collectors/concurrent/trace_state.hpp>

namespace tessera::internals::concurrent {

class Copier : detail::NonCopyable {
 public:
  /// A mutator, or a flip, has no time to copy more.
  static constexpr std::size_t kLargestInHaste = 256_KiB;

  /// Objects above `largest` bytes are self-forwarded.
  Copier(TraceState& shared, std::size_t largest)
      : origins_{shared.from.collection_set().origins()},
        plabs_{*shared.destinations, shared.toolkit.regions.placement(), totals_},
        has_identities_{shared.has_identities},
        largest_{largest},
        shared_{shared} {}

  ~Copier() {
    plabs_.close_survivors();
    shared_.add(totals_);
  }

  /// Must come between a pause and the next copy.
  void refresh() {
    is_reviving_ = shared_.stage.load(std::memory_order_relaxed) == Stage::reviving;
    is_careful_ = is_reviving_ || shared_.toolkit.controls.has_copy_faults() ||
                  on_race_point.load(std::memory_order_relaxed) != nullptr;
  }

  /// Returns where the object lives from now on. If this thread has decided that, it first calls
  /// `scan(home, header)`, and must see to it that the object is scanned.
  template <class Scan>
  [[gnu::always_inline]] Address forward(Address object, Scan&& scan) {
    Header header = load_header(object);
    if (header.is_forwarded()) return header.forwardee(object);

    const Layout& layout = header.layout();
    const std::size_t size = size_of(object, layout);
    const unsigned cohort = cohort_of(origins_.of(object), header.age());
    Plab* plab = plabs_.wanted_for(cohort, layout.is_leaf);
    if (!plab->fits(size) || is_careful_) [[unlikely]]
      plab = find_room(object, plab, size, layout.is_leaf);
    const Address home = plab != nullptr ? plab->next() : object;
    if (plab != nullptr ? !try_to_copy(object, header, size, *plab) : !try_to_leave(object, header))
        [[unlikely]] {
      return header.forwardee(object);
    }
    if (plab != nullptr) totals_.survived[cohort] += size;
    scan(home, header);
    return home;
  }

  std::size_t copied_bytes() const { return totals_.copied(); }
  bool is_reviving() const { return is_reviving_; }

  /// Whether it has taken a new buffer since the last call, as it does for any large object.
  bool take_has_refilled() { return has_refilled_ && std::exchange(has_refilled_, false); }

 private:
  static constexpr std::size_t kAhead = 1_KiB;

  /// Null if the object must stay where it is.
  [[gnu::noinline]] Plab* find_room(Address object, Plab* wanted, std::size_t size, bool is_leaf) {
    if (is_reviving_) shared_.from.note_revived(object);
    TestControls& controls = shared_.toolkit.controls;
    if (size > largest_ || (controls.has_copy_faults() && controls.next_copy_fails()))
      return nullptr;
    if (wanted->fits(size)) return wanted;
    has_refilled_ = true;
    const std::size_t copied = totals_.copied();
    shared_.copied_bytes.fetch_add(copied - std::exchange(reported_bytes_, copied),
                                   std::memory_order_relaxed);
    return plabs_.make_room(object, wanted, size, is_leaf, origins_.of(object));
  }

  /// On failure `header` becomes the winner's. The swap pairs with load_header, and publishes the
  /// copy, its identity, and its region's rank and log bits.
  [[gnu::always_inline]] bool try_to_copy(Address object, Header& header, std::size_t size,
                                          Plab& plab) {
    const Address copy = plab.next();
    header_at(copy) = header.older_by(plab.age_step());
    copy_original(copy, object, size);
    // The swap waits for the stores before it, so their lines must be there already.
    __builtin_prefetch(pointer_to(copy + kAhead), 1);
    __builtin_prefetch(pointer_to(copy + kAhead + kCacheLine), 1);
    const bool has_identity =
        has_identities_ && shared_.toolkit.regions.identities().copy_identity(object, copy);
    if (is_careful_) [[unlikely]]
      race_point("install a copy");
    const bool has_won = std::atomic_ref{header_at(object)}.compare_exchange_strong(
        header, Header::forwarding_to(copy));
    // No other object may come to have an address under which an identity is filed.
    if (!has_won && has_identity) [[unlikely]]
      fill_gap({copy, copy + size});
    if (has_won || has_identity) plab.advance(size);
    return has_won;
  }

  [[gnu::noinline]] bool try_to_leave(Address object, Header& header) {
    const std::size_t size = size_of(object, header.layout());
    if (!shared_.from.self_forward(object, header)) return false;
    totals_.self_forwarded_bytes += size;
    if (size <= largest_) totals_.failed_bytes += size;
    return true;
  }

  // If another thread self-forwards the object, the program may write to it while this reads it.
  // That copy is never installed, but ThreadSanitizer cannot know.
#ifdef __SANITIZE_THREAD__
  [[gnu::no_sanitize_thread]] static void copy_original(Address to, Address from,
                                                        std::size_t size) {
    for (std::size_t at = 0; at < size - kHeaderSize; at += sizeof(Word))
      *pointer_to<volatile Word>(to + at) = *pointer_to<volatile Word>(from + at);
  }
#else
  static constexpr auto& copy_original = copy_payload;
#endif

  RegionView<const Origin> origins_;
  EvacuationTotals totals_;
  Plabs plabs_;
  bool has_identities_;
  bool is_reviving_ = false;
  bool is_careful_ = false;  // every object takes the slow path
  bool has_refilled_ = false;
  std::size_t largest_;
  std::size_t reported_bytes_ = 0;
  TraceState& shared_;
};

}  // namespace tessera::internals::concurrent
