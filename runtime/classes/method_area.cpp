#include <fmt/format.h>

#include <tessera/runtime/classes/method_area.hpp>

namespace tessera::internals {
namespace {

struct Anchor : InternalReference<Role::class_anchor> {
  using Base = InternalReference<Role::class_anchor>;
  using Base::Base;

  const ClassMetadata* metadata = nullptr;  // null if the definition failed
};

constexpr std::uint64_t kBootstrapId = 0;

// Marking starts at this much metadata, or at 1.5 times what the last trace left if that is more.
constexpr std::size_t kLeastMetadata = 8_MiB;
constexpr std::size_t kFarPast = 3;

// On the way from there to far past, each definition owes the cycle up to this much.
constexpr Duration kMostOwed = std::chrono::microseconds{40};
constexpr int kUnloadedPerDefinition = 4;

void release_types(const ClassMetadata& metadata) {
  release_type(metadata.instance_type);
  if (metadata.array_type != TypeId::none) release_type(metadata.array_type);
}

}  // namespace

MethodArea::MethodArea(World& world, References& references)
    : world_{world}, references_{references}, collect_at_{kLeastMetadata} {
  references.add_owner(*this, {Role::class_anchor});
}

void MethodArea::unload_all() {
  for (const auto& [key, metadata] : classes_) release_types(*metadata);
  classes_.clear();
}

Ptr<Loader> MethodArea::bootstrap_loader(Mutator& m) {
  m.poll();
  std::unique_lock lock{mutex_};
  if (bootstrap_) return bootstrap_;
  lock.unlock();
  const Ptr loader = m.make<Loader>(nullptr, new_string(m, "bootstrap"), nullptr, kBootstrapId);
  lock.lock();
  if (!bootstrap_) bootstrap_ = Global<Loader>{m, loader, RootKind::runtime};
  return bootstrap_;
}

Ptr<Loader> MethodArea::new_loader(Mutator& m, std::string_view name, Ptr<Loader> parent) {
  const Local rooted_parent{m, parent ? parent : bootstrap_loader(m)};
  const Ptr text = new_string(m, name);
  const Ptr loader = m.make<Loader>(rooted_parent, text);
  const std::scoped_lock lock{mutex_};
  loader->id = ++last_loader_id_;
  return loader;
}

Ptr<Class> MethodArea::define(Mutator& m, Ptr<Loader> loader, const ClassDefinition& definition,
                              Ptr<Class> superclass) {
  if (!loader) throw std::invalid_argument{"a class needs a loader"};
  const ClassMetadata* const inherited = superclass ? superclass->metadata : nullptr;
  auto own = std::make_unique<ClassMetadata>(definition, inherited);
  own->loader_id = loader->id;
  own->loader_name = to_string(loader->name);
  const ClassRecord record{true, definition.name, own->loader_name};

  const Local type{m, new_class_object(m, loader, definition, superclass)};
  collect_if_grown(m);
  const Local anchor{m, m.make<Anchor>(type)};
  const std::size_t handle = references_.handles().add(m, anchor);
  own->handle = handle;
  try {
    const std::scoped_lock lock{mutex_};
    const std::pair<std::uint64_t, std::string_view> key{own->loader_id, own->definition.name};
    if (classes_.contains(key)) {
      throw std::invalid_argument{
          fmt::format("loader {:?} already has a class {:?}", record.loader, record.name)};
    }
    own->instance_type = register_for(own->describe_instances(inherited), *own);
    anchor->metadata = type->metadata = own.get();
    type->older_class = type->loader->newest_class;
    type->loader->newest_class = type;
    if (!is_permanent(own->loader_id))
      references_.unloadable_classes().fetch_add(1, std::memory_order_relaxed);
    ++counts_.loaded;
    counts_.metadata_bytes += own->bytes;
    classes_.emplace(key, std::move(own));
  } catch (...) {
    references_.handles().remove(handle);
    throw;
  }
  if (world_.options().trace_class_loading) world_.events().report(record);
  return type;
}

Ptr<Class> MethodArea::new_class_object(Mutator& m, Ptr<Loader> loader,
                                        const ClassDefinition& definition, Ptr<Class> superclass) {
  const Local type{m, m.make<Class>(loader, superclass)};
  type->name = intern(m, definition.name);
  const auto names = {&definition.reference_fields, &definition.number_fields,
                      &definition.static_references, &definition.static_numbers};
  std::size_t count = 0;
  for (const auto* list : names) count += list->size();
  type->symbols = m.make_array<Field<String>>(count);
  for (const auto* list : names) {
    for (const std::string& name : *list) type->symbols[--count] = intern(m, name);
  }
  type->statics = m.make_array<Field<Object>>(definition.static_references.size());
  type->static_numbers = m.make_array<std::uint64_t>(definition.static_numbers.size());
  type->constants = m.make_array<Field<Object>>(definition.constants.size());
  return type;
}

// Past the point where marking was asked for, threads help the cycle in short turns. One that gets
// far past it all the same waits for its end.
void MethodArea::collect_if_grown(Mutator& m) {
  if (references_.unloadable_classes().load(std::memory_order_relaxed) == 0) return;
  const auto is_far_past = [&] {
    const std::scoped_lock lock{mutex_};
    return counts_.metadata_bytes >= kFarPast * collect_at_;
  };
  std::unique_lock lock{mutex_};
  if (counts_.metadata_bytes < collect_at_) return;
  const bool has_asked = std::exchange(has_asked_for_marking_, true);
  lock.unlock();
  if (!has_asked) m.collect(Collection::start_marking);
  int unloaded = 0;
  while (unloaded < kUnloadedPerDefinition && unload_one()) ++unloaded;
  if (unloaded != 0) return;
  if (const Duration owed = owed_to_cycle(); owed != Duration{})
    m.state().at_normal_priority([&] { world_.collector().hasten_cycle(m.state(), owed); });
  if (!is_far_past()) return;

  const auto start = Clock::now();
  m.collect(Collection::finish_cycle);
  if (is_far_past()) m.collect(Collection::concurrent);
  m.state().report_stall(StallKind::waiting_for_memory, start);
}

/// Zero until it is worth a turn.
Duration MethodArea::owed_to_cycle() {
  const std::scoped_lock lock{mutex_};
  const double past = static_cast<double>(less_by(counts_.metadata_bytes, collect_at_)) /
                      static_cast<double>((kFarPast - 1) * collect_at_);
  owed_ += from_seconds(in_seconds(kMostOwed) * past * past);
  const Duration turn = std::min<Duration>(world_.options().pause_goal / 10, 25 * kMostOwed);
  return owed_ < turn ? Duration{} : std::exchange(owed_, {});
}

bool MethodArea::is_permanent(std::uint64_t loader_id) const {
  return loader_id == kBootstrapId || world_.options().keep_classes;
}

TypeId MethodArea::register_for(TypeDescription type, const ClassMetadata& owner) const {
  type.class_handle = owner.handle;
  if (!is_permanent(owner.loader_id)) type.layout.role = Role::instance;
  return register_type(std::move(type));
}

Ptr<Class> MethodArea::find(Ptr<Loader> loader, std::string_view name) {
  if (!loader->newest_class) return nullptr;
  const std::scoped_lock lock{mutex_};
  const auto found = classes_.find({loader->id, name});
  return found != classes_.end() ? class_at(found->second->handle) : nullptr;
}

Ptr<Class> MethodArea::class_at(std::size_t handle) const {
  return references_.handles()[handle].cast<Anchor>()->get().cast<Class>();
}

TypeId MethodArea::array_type(Ptr<Class> element) {
  const std::scoped_lock lock{mutex_};
  ClassMetadata& own = *element->metadata;
  if (own.array_type == TypeId::none) own.array_type = register_for(own.describe_arrays(), own);
  return own.array_type;
}

std::vector<Ptr<Class>> MethodArea::permanent_classes() {
  const std::scoped_lock lock{mutex_};
  std::vector<Ptr<Class>> classes;
  for (const auto& [key, own] : classes_) {
    if (is_permanent(own->loader_id)) classes.push_back(class_at(own->handle));
  }
  return classes;
}

ClassCounts MethodArea::counts() {
  const std::scoped_lock lock{mutex_};
  return counts_;
}

void MethodArea::deliver(Address anchor, Reach /*target*/) {
  const std::scoped_lock lock{mutex_};
  if (const ClassMetadata* own = pointer_to<Anchor>(anchor)->metadata) dead_.push_back(own);
}

void MethodArea::before_marking() {
  const std::scoped_lock lock{mutex_};
  traced_bytes_ = counts_.metadata_bytes;
}

// Classes that were defined during marking are left out. They may all be dead, and counting them
// would raise the limit with every cycle.
void MethodArea::unload(const std::function<void()>& poll) {
  const auto allow_unloading = [&](bool is_allowed) {
    const std::scoped_lock lock{mutex_};
    is_unloading_ = is_allowed;
  };
  allow_unloading(true);
  while (unload_one()) poll();
  allow_unloading(false);
  if (references_.marking() != nullptr) return;  // a later cycle has begun, and will set the limit
  const std::scoped_lock lock{mutex_};
  collect_at_ = std::max(kLeastMetadata,
                         std::exchange(traced_bytes_, {}).value_or(counts_.metadata_bytes) * 3 / 2);
  has_asked_for_marking_ = false;
}

bool MethodArea::unload_one() {
  std::unique_lock lock{mutex_};
  if (!is_unloading_ || dead_.empty()) return false;
  const auto entry = classes_.extract({dead_.back()->loader_id, dead_.back()->definition.name});
  const ClassMetadata* const own = entry.mapped().get();
  dead_.pop_back();
  ++counts_.unloaded;
  counts_.metadata_bytes -= own->bytes;
  if (traced_bytes_) *traced_bytes_ -= std::min(*traced_bytes_, own->bytes);
  lock.unlock();

  release_types(*own);
  references_.handles().remove(own->handle);
  references_.unloadable_classes().fetch_sub(1, std::memory_order_relaxed);
  if (world_.options().trace_class_unloading) {
    world_.events().report(ClassRecord{false, own->definition.name, own->loader_name});
  }
  return true;
}

}  // namespace tessera::internals
