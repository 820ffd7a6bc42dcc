#pragma once

// A loader holds its classes, a class holds its loader, and a tracer follows each instance to its
// class. So any one of the three keeps them all. Each class has an anchor in the handle table: a
// phantom reference, through which an instance's type finds the class. When an anchor is cleared,
// the class's metadata and type indices are freed.

#include <map>

#include <tessera/runtime/classes/class_metadata.hpp>
#include <tessera/runtime/references/references.hpp>

namespace tessera::internals {

/// Its mutex is never held across a safepoint.
class MethodArea final : public ReferenceOwner {
 public:
  MethodArea(World& world, References& references);

  /// When the heap ends.
  void unload_all();

  Ptr<Loader> bootstrap_loader(Mutator& m);
  Ptr<Loader> new_loader(Mutator& m, std::string_view name, Ptr<Loader> parent);
  Ptr<Class> define(Mutator& m, Ptr<Loader> loader, const ClassDefinition& definition,
                    Ptr<Class> superclass);

  /// Only among the loader's own classes.
  Ptr<Class> find(Ptr<Loader> loader, std::string_view name);
  Ptr<Class> class_at(std::size_t handle) const;

  TypeId array_type(Ptr<Class> element);

  /// For a pause: the classes that can never be unloaded, whose statics and constants are roots.
  std::vector<Ptr<Class>> permanent_classes();
  ClassCounts counts();

  void deliver(Address anchor, Reach target) override;
  void before_marking() override;
  void unload(const std::function<void()>& poll) override;

 private:
  Ptr<Class> new_class_object(Mutator& m, Ptr<Loader> loader, const ClassDefinition& definition,
                              Ptr<Class> superclass);
  void collect_if_grown(Mutator& m);
  bool is_permanent(std::uint64_t loader_id) const;
  TypeId register_for(TypeDescription type, const ClassMetadata& owner) const;
  Duration owed_to_cycle();
  bool unload_one();

  World& world_;
  References& references_;

  std::mutex mutex_;
  Global<Loader> bootstrap_;
  std::uint64_t last_loader_id_ = 0;
  // By loader and name. A tree, because a rehash would keep its thread long from a safepoint.
  std::map<std::pair<std::uint64_t, std::string_view>, std::unique_ptr<ClassMetadata>> classes_;
  std::vector<const ClassMetadata*> dead_;
  ClassCounts counts_;
  std::size_t collect_at_;
  std::optional<std::size_t> traced_bytes_;  // what marking began with, less what it has unloaded
  bool has_asked_for_marking_ = false;
  bool is_unloading_ = false;  // the dead may go now, and any thread may help
  Duration owed_{};            // by the threads that define classes, to a cycle that is behind
};

}  // namespace tessera::internals
