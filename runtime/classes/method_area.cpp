#include <fmt/core.h>

#include <tessera/runtime/classes/method_area.hpp>

namespace tessera {
namespace {

using Anchor = Registration<Role::class_anchor>;

constexpr std::uint64_t kBootstrapId = 0;

// Marking starts at this much metadata, or at 1.5 times what the last trace left if that is more.
constexpr std::size_t kLeastMetadata = 4_MiB;

void release_types(const ClassMetadata& metadata) {
  release_type(metadata.instance_type);
  if (metadata.array_type != TypeId::none) release_type(metadata.array_type);
}

}  // namespace

MethodArea::MethodArea(World& world, References& references)
    : world_{world}, references_{references}, collect_at_{kLeastMetadata} {
  world.add_part(*this);
  references.add_owner(*this, {Role::class_anchor});
}

void MethodArea::unload_all() {
  for (const auto& [handle, metadata] : by_handle_) release_types(*metadata);
  by_name_.clear();
  by_handle_.clear();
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
  const ClassMetadata* const inherited = superclass ? &metadata(superclass) : nullptr;
  auto own = std::make_unique<ClassMetadata>(definition, inherited);
  own->loader_id = loader->id;
  own->loader_name = to_string(loader->name);
  const ClassRecord record{true, definition.name, own->loader_name};

  const Local type{m, new_class_object(m, loader, definition, superclass)};
  collect_if_grown(m);
  const Local anchor{m, m.make<Anchor>(type)};
  const std::size_t handle = references_.handles().add(m, anchor);
  type->handle = anchor->handle = handle;
  try {
    const std::scoped_lock lock{mutex_};
    const std::pair<std::uint64_t, std::string_view> key{own->loader_id, own->definition.name};
    if (by_name_.contains(key)) {
      throw std::invalid_argument{
          fmt::format("loader {:?} already has a class {:?}", record.loader, record.name)};
    }
    type->instance_type = own->instance_type =
        register_for(own->describe_instances(inherited), handle, own->loader_id);
    type->older_class = type->loader->newest_class;
    type->loader->newest_class = type;
    if (!is_permanent(own->loader_id))
      references_.unloadable_classes().fetch_add(1, std::memory_order_relaxed);
    ++counts_.loaded;
    counts_.metadata_bytes += own->bytes;
    by_name_.emplace(key, handle);
    by_handle_.emplace(handle, std::move(own));
  } catch (...) {
    anchor->clear();  // or a trace that has found it would deliver a handle that is in use again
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

// A thread that gets far past the point where marking was asked for waits for a whole cycle.
void MethodArea::collect_if_grown(Mutator& m) {
  if (references_.unloadable_classes().load(std::memory_order_relaxed) == 0) return;
  std::unique_lock lock{mutex_};
  if (counts_.metadata_bytes < collect_at_) return;
  const bool is_far_past = counts_.metadata_bytes >= 2 * collect_at_;
  if (std::exchange(has_asked_for_marking_, true) && !is_far_past) return;
  lock.unlock();

  const auto start = Clock::now();
  m.collect(is_far_past ? Collection::finish_cycle : Collection::start_marking);
  if (!is_far_past) return;
  lock.lock();
  has_asked_for_marking_ = false;
  const bool is_still_far = counts_.metadata_bytes >= 2 * collect_at_;
  lock.unlock();
  if (is_still_far) m.collect(Collection::concurrent);
  world_.events().report(
      StallRecord{StallKind::waiting_for_memory, m.state().name(), start, Clock::now() - start});
}

bool MethodArea::is_permanent(std::uint64_t loader_id) const {
  return loader_id == kBootstrapId || world_.options().keep_classes;
}

TypeId MethodArea::register_for(TypeDescription type, std::size_t handle,
                                std::uint64_t loader_id) const {
  type.class_handle = handle;
  if (!is_permanent(loader_id)) type.layout.role = Role::instance;
  return register_type(std::move(type));
}

Ptr<Class> MethodArea::find(Ptr<Loader> loader, std::string_view name) {
  const std::scoped_lock lock{mutex_};
  const auto found = by_name_.find({loader->id, name});
  return found != by_name_.end() ? class_at(found->second) : nullptr;
}

Ptr<Class> MethodArea::class_at(std::size_t handle) const {
  return references_.handles()[handle].cast<Anchor>()->get().cast<Class>();
}

const ClassMetadata& MethodArea::metadata(Ptr<Class> type) {
  const std::scoped_lock lock{mutex_};
  return *by_handle_.at(type->handle);
}

TypeId MethodArea::array_type(Ptr<Class> element) {
  const std::scoped_lock lock{mutex_};
  ClassMetadata& own = *by_handle_.at(element->handle);
  if (own.array_type == TypeId::none) {
    own.array_type = register_for(own.describe_arrays(), element->handle, own.loader_id);
  }
  return own.array_type;
}

std::vector<Ptr<Class>> MethodArea::permanent_classes() {
  const std::scoped_lock lock{mutex_};
  std::vector<Ptr<Class>> classes;
  for (const auto& [handle, own] : by_handle_) {
    if (is_permanent(own->loader_id)) classes.push_back(class_at(handle));
  }
  return classes;
}

ClassCounts MethodArea::counts() {
  const std::scoped_lock lock{mutex_};
  return counts_;
}

void MethodArea::deliver(Address anchor, Reach /*target*/) {
  const std::scoped_lock lock{mutex_};
  dead_.push_back(pointer_to<Anchor>(anchor)->handle);
}

void MethodArea::tidy(const std::function<void()>& poll) {
  while (unload_one()) poll();
  const std::scoped_lock lock{mutex_};
  collect_at_ = std::max(kLeastMetadata, counts_.metadata_bytes * 3 / 2);
  has_asked_for_marking_ = false;
}

bool MethodArea::unload_one() {
  std::unique_lock lock{mutex_};
  if (dead_.empty()) return false;
  const std::size_t handle = dead_.back();
  dead_.pop_back();
  const std::unique_ptr<ClassMetadata> own = std::move(by_handle_.extract(handle).mapped());
  by_name_.erase({own->loader_id, own->definition.name});
  ++counts_.unloaded;
  counts_.metadata_bytes -= own->bytes;
  lock.unlock();

  release_types(*own);
  references_.handles().remove(handle);
  references_.unloadable_classes().fetch_sub(1, std::memory_order_relaxed);
  if (world_.options().trace_class_unloading) {
    world_.events().report(ClassRecord{false, own->definition.name, own->loader_name});
  }
  return true;
}

}  // namespace tessera
