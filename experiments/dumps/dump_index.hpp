#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include <tessera/experiments/io/files.hpp>
#include <tessera/regions/internal_names.hpp>
#include <tessera/runtime/inspection/hprof/format.hpp>

namespace tessera::experiments::dumps {

using Id = std::uint64_t;

/// Reads the numbers of a dump. At the end of its bytes, it throws a ConfigurationError.
class Cursor {
 public:
  Cursor(std::string_view bytes, std::size_t id_size) : left_{bytes}, id_size_{id_size} {}

  bool is_at_end() const { return left_.empty(); }
  const char* position() const { return left_.data(); }
  std::string_view rest() { return bytes(left_.size()); }
  std::string_view bytes(std::size_t count);
  Cursor part(std::size_t count) { return {bytes(count), id_size_}; }

  std::uint64_t number(std::size_t size) {
    std::uint64_t value = 0;
    for (const char byte : bytes(size)) value = value << 8 | static_cast<unsigned char>(byte);
    return value;
  }
  Id id() { return number(id_size_); }

  hprof::Type type();
  std::size_t width_of(hprof::Type type) const {
    return type == hprof::Type::object ? id_size_ : size_of(type);
  }

 private:
  std::string_view left_;
  std::size_t id_size_;
};

/// What one pass over an HPROF file finds: all but the contents of the objects. It refers to the
/// file's bytes.
struct DumpIndex {
  struct Member {
    Id name = 0;
    hprof::Type type{};
    std::uint64_t value = 0;  // of a static
  };

  struct Class {
    Id name = 0;
    Id super = 0;
    std::vector<Member> statics{};
    std::vector<Member> fields{};
  };

  struct Root {
    hprof::Item kind{};
    Id object = 0;
    std::uint64_t detail = 0;  // a global's handle, or a local's thread
  };

  struct Object {
    Id id = 0;
    const char* item = nullptr;  // null for a class
  };

  /// Throws a ConfigurationError that says what is wrong.
  explicit DumpIndex(std::string_view file);

  /// Empty if there is no such string.
  std::string_view text(Id string) const;
  Cursor cursor_at(const char* item) const { return {{item, end_}, id_size}; }

  std::size_t id_size = 0;
  std::map<Id, Class> classes;
  std::unordered_map<std::uint64_t, Id> class_by_serial;
  std::unordered_map<std::uint64_t, Id> thread_names;
  std::vector<Root> roots;
  std::vector<Object> objects;

 private:
  void read_record(hprof::Record tag, Cursor body);
  void read_item(Cursor& segment);
  void read_class(Cursor& segment);

  const char* end_;
  std::unordered_map<Id, std::string_view> strings_;
};

}  // namespace tessera::experiments::dumps
