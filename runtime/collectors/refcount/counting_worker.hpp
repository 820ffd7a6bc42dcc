#pragma once

#include <tessera/runtime/collectors/refcount/counter.hpp>

namespace tessera::internals::refcount {

/// A task is an object whose count is to change by one, or with a detail, a chunk of a long array.
/// When a count leaves zero or comes to it, the object's targets follow.
template <Stage Now>
class Counter::Worker : detail::NonCopyable {
 public:
  static constexpr unsigned kLookAhead = 15;

  Worker(Counter& counter, unsigned index)
      : counter_{counter},
        deque_{counter.toolkit_.pause_work.deque(index)},
        follows_classes_{counter.toolkit_.pause_discovery.rules().unloads_classes} {}

  ~Worker() {
    holds_.flush();
    references_.flush();
    revived_.flush();
    const std::scoped_lock lock{counter_.mutex_};
    for (RegionIndex i = 0; i < counter_.toolkit_.geometry.count(); ++i) {
      std::size_t& live = counter_.counts_.live_bytes()[i];
      live = Now == Stage::decrements ? live - changed_bytes_[i] : live + changed_bytes_[i];
    }
  }

  WorkPool::Deque& deque() { return deque_; }
  Discovery::Finder& finder() { return finder_; }

  void count(Ref ref) {
    if (is_object(ref)) deque_.push({static_cast<Word>(ref), 0});
  }

  void hold(Ref ref) {
    holds_.add(static_cast<Word>(ref));
    count(ref);
  }

  /// No count falls for the rest of the pause, so one that is not zero needs no hold.
  void keep(Ref ref) {
    if (is_object(ref) && Counts::is_zero(target_of(ref))) hold(ref);
  }

  static bool prefetch(Task task) {
    __builtin_prefetch(pointer_to(unpack(task.subject) - kHeaderSize), 1);
    return true;
  }

  [[gnu::always_inline]] void process(Task task) {
    const Address object = unpack(task.subject);
    if (task.detail != 0) [[unlikely]]
      return scan_array(object, task.detail);
    // The mark comes first, so that no worker takes the object for strongly reached.
    if (Now == Stage::reviving && Counts::is_zero(object) && counter_.toolkit_.revived.mark(object))
      revived_.add(task.subject);
    Counts& counts = counter_.counts_;
    if (Now == Stage::decrements ? counts.lower(object) : counts.raise(object)) scan(object);
  }

  /// Lists a Reference for the next pause, and has reference processing look at it in this one.
  void discover(Address reference) {
    const Header header = load_header(reference);
    references_.add(pack(reference));
    scanned_ = reference;
    finder_.scan(reference, header,
                 Now == Stage::reviving ? Reach::through_finalizer : Reach::strong, *this,
                 [&](Address target) {
                   // Only after a trace does a count show that a watcher's target lives again.
                   return reach(target) != Reach::strong ||
                          (header.layout().role == Role::watcher && counter_.is_trace_);
                 });
    scanned_ = 0;
  }

  /// For reference processing, which shows it a Reference's counted slots too.
  Reach reach(Address object) const { return counter_.reach(object); }
  void visit_slot(Address slot) {
    if (scanned_ == 0 || !is_counted(scanned_, load_header(scanned_).layout().role, slot))
      keep(slot_at(slot));
  }

 private:
  [[gnu::always_inline]] void scan(Address object) {
    const Header header = load_header(object);
    const Layout& layout = header.layout();
    changed_bytes_.of(object) += size_of(object, layout);
    if (Now == Stage::weakly_held && counter_.toolkit_.pause_discovery.has_waiting_ephemerons())
      finder_.on_reached(object, *this);
    if (layout.role != Role::plain) [[unlikely]]
      return scan_special(object, header);
    if (layout.is_array_with_slots()) return scan_array(object, 0);
    for_each_field(object, header, layout, [&](Address slot) { count(slot_at(slot)); });
  }

  [[gnu::noinline]] void scan_special(Address object, Header header) {
    const Role role = header.layout().role;
    for_each_slot(object, header, [&](Address slot) {
      if (is_counted(object, role, slot)) count(slot_at(slot));
    });
    if (Now == Stage::decrements) return;
    if (role == Role::instance) {
      if (follows_classes_) keep(counter_.toolkit_.references.class_of(header.type()));
    } else if (Now == Stage::increments) {
      references_.add(pack(object));
    } else {
      discover(object);
    }
  }

  void scan_array(Address array, Word chunk) {
    const Header header = load_header(array);
    const Range slots = take_chunk(array_elements(array, header.layout()), chunk,
                                   [&](Word other) { deque_.push({pack(array), other}); });
    for_each_slot(array, header, slots, [&](Address slot) { count(slot_at(slot)); });
  }

  Counter& counter_;
  WorkPool::Deque& deque_;
  bool follows_classes_;
  Address scanned_ = 0;
  PerRegion<std::size_t> changed_bytes_{counter_.toolkit_.geometry};
  BufferWriter holds_{counter_.holds_};
  BufferWriter references_{counter_.references_};
  BufferWriter revived_{counter_.revived_};
  Discovery::Finder finder_{counter_.toolkit_.pause_discovery};
};

}  // namespace tessera::internals::refcount
