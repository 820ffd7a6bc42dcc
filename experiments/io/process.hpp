#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include <tessera/experiments/io/files.hpp>
#include <tessera/regions/internal_names.hpp>
#include <tessera/runtime/events/records.hpp>

namespace tessera::experiments {

/// A shell that waits on a pipe from this process, and cleans up if that breaks after `arm`. No
/// signal handler could do so after SIGKILL.
class Guardian {
 public:
  /// `remedy` is a shell command, which may use $1 and $told.
  explicit Guardian(const std::string& remedy, const std::string& argument = {});
  ~Guardian();
  Guardian(const Guardian&) = delete;
  Guardian& operator=(const Guardian&) = delete;

  void arm(int told = 0) const;

 private:
  std::array<int, 2> pipe_{};
  int id_ = 0;
};

/// It goes even if this process is killed.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const Path& parent = std::filesystem::temp_directory_path());
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const Path& path() const { return path_; }

 private:
  Path path_;
  Guardian guardian_;
};

struct Command {
  std::vector<std::string> words;
  Path directory{};                                  // empty for this process's
  std::map<std::string, std::string> environment{};  // over this process's
  Duration stop_after = std::chrono::minutes{10};
  Duration grace = std::chrono::seconds{2};  // from SIGTERM to SIGKILL
  bool wakes_promptly = false;               // or each of its sleeps may end 50 µs late

  /// Asked each time that its time is up. It runs on if the answer lies ahead.
  std::function<Clock::time_point()> reprieve{};

  /// Called once it has ended or its time is up, before its process group is signalled.
  std::function<void()> before_stop{};
};

struct Ending {
  int status = 0;  // or the signal that ended it
  bool was_signalled = false;
  bool was_stopped = false;  // because its time was up
  Clock::time_point start;
  Clock::time_point end;           // when it ended, or was told to
  Duration cpu{};                  // of its whole group
  std::size_t peak_rss_bytes = 0;  // of the largest process

  /// Takes what `wait` gave.
  void set_status(int code);

  bool succeeded() const { return status == 0 && !was_stopped; }

  /// Such as "exit status 3: " and its last words.
  std::string explanation(const Path& folder) const;
};

/// The end of a command's standard error, on one line.
std::string last_words(const Path& folder);

/// Runs a command with no shell and no input, and leaves its output in the files "stdout" and
/// "stderr" of `folder`. When it ends or its time is up, its process group gets SIGTERM, and
/// then SIGKILL. The group also dies with this process. Throws ConfigurationError.
Ending execute(const Command& command, const Path& folder);

/// Starts a command in this process's group and with its streams, and returns its process id. It
/// has the usual response to SIGINT, even if this process ignores that. Throws ConfigurationError.
int start_in_foreground(const Command& command);

/// Quoted for a POSIX shell, if it needs that.
std::string shell_word(const std::string& word);

Path own_executable();

}  // namespace tessera::experiments
