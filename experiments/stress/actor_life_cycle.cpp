// An Actor's dealings with references, finalizers, pins, monitors, classes and constants.

#include <thread>

#include <tessera/experiments/stress/actor.hpp>

namespace tessera::stress {

void Actor::make_reference() {
  const Kind kind = std::array{Kind::weak, Kind::soft, Kind::ephemeron}.at(below(3));
  const Ptr target = any();
  const Ptr value = any();
  const Ptr queue = below(3) == 0 ? model_.queue() : nullptr;
  if (!target) return;
  const Id id = model_.add(kind);
  model_[id].target = model_.identify(target);
  model_[id].value = model_.identify(value);
  if (kind == Kind::weak) return keep(m_.make<WeakCell>(id, target, queue));
  if (kind == Kind::soft) return keep(m_.make<SoftCell>(id, target, queue));
  keep(m_.make<EphemeronCell>(id, target, value, queue));
}

void Actor::read_reference() {
  const Ptr cell = any();
  const Twin& twin = model_[model_.identify(cell)];
  if (twin.target == 0) return;
  if (below(32) == 0) return cell.cast<Reference>()->clear();
  const bool reads_value = twin.kind == Kind::ephemeron && below(2) == 0;
  const Ptr found = twin.kind == Kind::weak   ? cell.cast<WeakCell>()->get()
                    : twin.kind == Kind::soft ? cell.cast<SoftCell>()->get()
                    : reads_value             ? cell.cast<EphemeronCell>()->value()
                                              : cell.cast<EphemeronCell>()->key();
  if (!found) return;
  expect(model_.identify(found) == (reads_value ? twin.value : twin.target),
         "a reference yields a wrong object");
  keep(found);
}

void Actor::poll_queue() {
  while (const Ptr reference = model_.queue()->poll()) {
    expect(reference->refers_to(nullptr), "a reference was queued before it was cleared");
    expect(!model_[model_.identify(reference)].was_queued.exchange(true),
           "a reference was queued twice");
  }
}

void Actor::make_mortal() {
  const Id id = model_.add(Kind::mortal, 2);
  Twin& twin = model_[id];
  const Local mortal{m_, m_.make<Mortal>(id, &model_)};
  twin.finalizations_due = 1;
  mortal->first = any();
  twin.slots[0] = model_.identify(mortal->first);
  if (below(4) == 0) {
    register_cleanup(m_, mortal, [&twin](Mutator&) {
      expect(twin.finalizations_due-- == 1, "a cleanup action ran before the finalizer, or twice");
    });
    ++twin.finalizations_due;
  }
  keep(mortal);
  if (held_) return;
  weak_to_held_ = m_.make<Weak<Object>>(mortal);
  handle_to_held_ = {m_, mortal};
  held_ = mortal;
  twin.is_held = true;
}

void Actor::hold() {
  if (!held_) return;
  expect(weak_to_held_->get() == held_ && handle_to_held_.get() == held_,
         "a weak reference lost a target that a root holds");
  if (below(8) == 0) let_go();
}

void Actor::let_go() {
  model_[model_.identify(held_)].is_held = false;
  held_ = nullptr;
}

void Actor::pin() {
  std::optional<Pin<Object>>& pin = pins_.at(below(pins_.size()));
  if (!pin) {
    if (const Ptr object = any(); is_object(object.ref())) pin.emplace(m_, object);
    return;
  }
  expect(&*pin->get() == pin->address(), "a pinned object moved");
  const Id id = model_.identify(pin->get());
  if (pin->get().is<Words>()) {
    const std::uint32_t* const words = pin->get().cast<Words>()->data();
    m_.blocking([&] {
      std::this_thread::yield();
      expect(words[1] == id + 1, "a pinned object changed under native code");
    });
  }
  keep(pin->get());
  if (below(4) == 0) pin.reset();
}

void Actor::synchronize() {
  const Local<Object> object{m_, model_.board()[below(2)]};
  if (!object.is<Record>()) return;
  const Synchronized monitor{m_, object};
  Twin& twin = model_[model_.identify(object)];
  if (below(16) == 0) wait_on_monitor(m_, object, std::chrono::microseconds{100});
  const std::uint64_t visits = twin.visits;
  make_garbage();
  expect(object.cast<Record>()->visits++ == visits && twin.visits++ == visits,
         "two threads were inside one monitor");
  notify_all(m_, object);
}

void Actor::hash() {
  const Ptr object = any();
  if (!object) return;
  const std::uint64_t now = identity_hash(object);
  const std::uint64_t before = model_[model_.identify(object)].hash.exchange(now);
  expect(before == 0 || before == now, "an identity hash changed");
}

// Only the instance keeps the class, and with it the static field.
void Actor::make_instance() {
  const Ptr loader = new_loader(m_, "stress");
  const Local type{m_, define_class(m_, loader,
                                    {.name = "Churn",
                                     .reference_fields = {"link"},
                                     .number_fields = {"id"},
                                     .static_references = {"shared"}})};
  const Ptr instance = new_instance(m_, type);
  const Id id = model_.add(Kind::instance, 2);
  number_field(type, "id").of(instance) = id;
  model_[id].slots[1] = model_.identify(static_reference(type, "shared") = any());
  keep(instance);
}

void Actor::intern_again() {
  if (interned_) {
    const Ptr again = intern(m_, to_string(interned_));
    expect(again == interned_, "one text was interned as two objects");
  }
  const std::string text = std::to_string(below(64));
  interned_ = intern(m_, text);
  expect(to_string(interned_) == text, "the pool gave a wrong string");
}

}  // namespace tessera::stress
