#pragma once

// A journal is what the agent writes: the actions of all threads, in one order, on objects that
// have serial numbers. It lasts only until it has been compiled into a trace.

#include <array>
#include <filesystem>
#include <fstream>
#include <functional>
#include <future>
#include <vector>

#include <tessera/experiments/traces/format/object_type.hpp>

namespace tessera::traces {

/// The two objects of an action are zero where it has none. The comments give its `numbers`.
struct Action {
  enum class Kind : std::uint8_t {
    make,        // type, length; `other` is the target of a reference
    clone,       // `other` is the original
    store,       // slot; `other` is the value
    copy,        // index, index in `other`, count
    get,         // of a reference
    clear,       // of a reference
    collect,     // the program has asked for a collection, which brings the next checkpoint
    count,       // type, live objects in the JVM; these come just before their checkpoint
    checkpoint,  // bytes seen, bytes that the JVM has allocated, bytes that it has alive
    on_stack,    // at the checkpoint before, a thread held the object
    in_jvm,      // at the checkpoint before, the JVM itself held the object
    end,         // the JVM has shut down
  };

  Kind kind = Kind::end;
  std::uint16_t thread = 0;
  std::uint64_t object = 0;
  std::uint64_t other = 0;
  std::array<std::uint64_t, 3> numbers{};
};

struct JournalBlock {
  std::vector<ObjectType> new_types;
  std::vector<Action> actions;
};

/// It packs each block on another thread, while the caller fills the next.
class JournalWriter {
 public:
  explicit JournalWriter(std::filesystem::path path);

  /// Each throws std::system_error if the block before could not be written.
  void write(JournalBlock block);
  void wait();

 private:
  void append(const JournalBlock& block);

  std::filesystem::path path_;
  std::ofstream file_;
  std::future<void> writing_;
};

/// Visits the blocks from the last to the first, with the share that has been read. Both passes of
/// the compiler go in this direction, since the first writes blocks as it reads them. Each block is
/// cut off the file, which makes room on the disk for what becomes of it. A last block that is not
/// whole, as from a JVM that was killed, is left out.
void consume_journal(const std::filesystem::path& path,
                     const std::function<void(JournalBlock, double)>& visit);

}  // namespace tessera::traces
