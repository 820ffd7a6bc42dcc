#pragma once

// docs/traces.md gives the format.

#include <mutex>

#include <tessera/experiments/io/files.hpp>
#include <tessera/experiments/traces/format/contents.hpp>

namespace tessera::traces {

using experiments::Path;

class TraceWriter {
 public:
  explicit TraceWriter(Path path);

  FramePlace add_frame(std::string_view bytes);
  void finish(const Contents& contents);

 private:
  void append(std::string_view bytes);

  Path path_;
  std::ofstream file_;
  std::uint64_t size_ = 0;
};

class TraceFile {
 public:
  /// Throws a ConfigurationError that says what is wrong with the file.
  explicit TraceFile(Path path);

  const Contents& contents() const { return contents_; }

  /// For any thread. Throws Malformed.
  std::string read_frame(FramePlace place) const;

  /// Throws the ConfigurationError for a Malformed.
  [[noreturn]] void refuse_as_damaged(std::string_view why) const;

 private:
  std::string read(FramePlace place) const;
  void check_first_line() const;
  FramePlace find_contents() const;

  Path path_;
  mutable std::mutex mutex_;
  mutable std::ifstream file_;
  std::uint64_t size_ = 0;
  Contents contents_;
};

bool begins_as_trace(const Path& path);

}  // namespace tessera::traces
