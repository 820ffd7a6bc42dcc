#pragma once

#include <map>

#include <tessera/runtime/inspection/hprof/output.hpp>
#include <tessera/runtime/inspection/live_objects.hpp>

namespace tessera::internals::hprof {

/// The id of an object is its reference, which is even. All that the dump makes up has odd ones.
class MadeUpIds {
 public:
  Word next() { return last_ += 2; }

 private:
  Word last_ = 1;
};

struct Member {
  std::string name;
  Type type = Type::object;
  std::uint64_t value = 0;  // of a static; for a field, its offset in our object
};

struct DumpClass {
  std::string name;
  Word super = 0;
  std::vector<Member> fields{};
  std::vector<Member> statics{};
  bool is_reference = false;  // then it inherits the field `referent`
  bool is_root = true;

  Word id = 0;
  std::uint32_t serial = 0;
  std::size_t instance_size = 0;
  Type element_type = Type::object;  // of an array
};

/// Gives our types their classes, beside the few of Java's that the tools expect.
class ClassWriter {
 public:
  /// Writes the names of the classes of all that is alive.
  ClassWriter(Output& out, MadeUpIds& ids, World& world, const LiveObjects& live);

  /// The id of the text. It is written if it is new.
  Word string_id(const std::string& text);

  /// An empty stack trace, which some records must name.
  void add_trace(std::uint32_t serial, std::uint32_t thread);

  /// Writes the classes themselves. The tools want them before any object.
  void dump();

  const DumpClass& of(TypeId type) const {
    return classes_[by_type_[static_cast<std::size_t>(type)]];
  }
  const DumpClass& thread() const { return classes_[thread_]; }
  const DumpClass& string() const { return classes_[string_]; }
  std::uint32_t count() const { return static_cast<std::uint32_t>(classes_.size()); }

 private:
  void add_java_classes();
  DumpClass class_for(TypeId type, World& world, const LiveObjects& live) const;
  std::uint32_t add(DumpClass type);
  void dump(const DumpClass& type);

  Output& out_;
  MadeUpIds& ids_;
  std::map<std::string, Word> strings_;
  std::vector<DumpClass> classes_;
  std::vector<std::uint32_t> by_type_;  // zero for a type with no objects
  std::map<Role, Word> super_by_role_;
  std::uint32_t thread_ = 0;
  std::uint32_t string_ = 0;
};

}  // namespace tessera::internals::hprof
