#pragma once

#include <tessera/tests/support/fixtures.hpp>

namespace tessera::test {

/// A managed graph and a plain copy of it, changed together. Every number is taken modulo what is
/// valid, so that any sequence of calls is a program.
class GraphModel {
 public:
  static constexpr std::size_t kRoots = 8;  // and one more, which follows the pin

  explicit GraphModel(Mutator& m);

  void new_record(std::size_t root);
  void new_array(std::size_t root, std::size_t length);
  void new_records(std::size_t root, std::size_t bytes);
  void new_data(std::size_t root, std::size_t length);
  void clone(std::size_t root, std::size_t from);
  void drop(std::size_t root);
  void load(std::size_t root, std::size_t holder, std::size_t index);
  void store(std::size_t holder, std::size_t index, std::size_t value);
  void exchange(std::size_t holder, std::size_t index, std::size_t root);
  void fill(std::size_t array, std::size_t index, std::size_t value);
  void copy(std::size_t to, std::size_t from, std::size_t index);

  /// These three must hold for as long as the model reaches the object.
  void hash(std::size_t root);
  void pin(std::size_t root);
  void watch_weakly(std::size_t root);

  /// After a full collection: every weak reference to an unreachable object is cleared.
  bool dead_are_cleared() const;

  /// Whether the two graphs have the same shape and contents.
  bool matches() const;
  std::size_t reachable_bytes() const;

 private:
  using Id = std::size_t;  // zero is null

  enum class Kind : std::uint8_t { null, record, array, records, data };

  struct Twin {
    Kind kind = Kind::null;
    std::uint64_t stamp = 0;
    std::size_t bytes = 0;
    std::vector<Id> slots;
    std::uint64_t hash = 0;
  };

  struct Root {
    Global<Object> managed;
    Id twin = 0;
  };

  std::vector<bool> reachable() const;
  Root& root_at(std::size_t number) { return roots_[number % kRoots]; }
  void set_root(std::size_t root, Ptr<Object> object, Twin twin);
  static Field<Object>& field(Ptr<Object> holder, std::size_t index);
  static bool has_contents(Ptr<Object> object, const Twin& twin);

  Mutator& m_;
  std::vector<Root> roots_;
  std::vector<Twin> twins_{1};
  std::vector<std::pair<Global<Weak<Object>>, Id>> weak_;
  std::optional<Pin<std::byte>> pin_;
};

}  // namespace tessera::test
