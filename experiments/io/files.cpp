#include <array>
#include <memory>
#include <tuple>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <tessera/experiments/io/files.hpp>
#include <tessera/regions/errors.hpp>
#include <tessera/regions/internal_names.hpp>

namespace tessera::experiments {
namespace {

[[noreturn]] void refuse_file(std::string_view verb, const Path& path, int error) {
  throw ConfigurationError{fmt::format("cannot {} {:?}: {}", verb, path.string(),
                                       std::generic_category().message(error))};
}

bool put(std::FILE* file, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), file) == text.size() && std::fflush(file) == 0;
}

/// A link or a device, as /dev/stdout is, must stay what it is, so it is written with no draft.
Path draft_of(const Path& path) {
  std::error_code missing;
  if (is_other(path, missing) || is_symlink(path, missing)) return path;
  return fmt::format("{}.{}.part", path.string(), getpid());
}

bool take_over_mode(std::FILE* draft, const Path& replaced) {
  struct stat old{};
  if (stat(replaced.c_str(), &old) != 0) return true;
  // Only root may give a file away, and only a member may give it to a group.
  std::ignore = fchown(fileno(draft), static_cast<uid_t>(-1), old.st_gid);
  std::ignore = fchown(fileno(draft), old.st_uid, static_cast<gid_t>(-1));
  return fchmod(fileno(draft), old.st_mode & ALLPERMS) == 0;
}

/// The error that opening it for writing gives, or zero. This leaves no trace.
int try_writing(const Path& path) {
  std::error_code missing;
  // To open a pipe would wait for its reader, and to close it would end that reader.
  if (is_other(path, missing)) return ::access(path.c_str(), W_OK) == 0 ? 0 : errno;
  const bool is_new = !exists(path, missing);
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (file < 0) return errno;
  close(file);
  if (is_new) remove(canonical(path));
  return 0;
}

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

bool commit(std::FILE* file, const Path& draft, const Path& path) {
  return fsync(fileno(file)) == 0 && std::rename(draft.c_str(), path.c_str()) == 0;
}

}  // namespace

void print(std::string_view text) {
  if (!put(stdout, text))
    throw std::system_error{errno, std::generic_category(), "cannot write the output"};
}

void warn(std::string_view text) { put(stderr, fmt::format("tessera: {}\n", text)); }

std::ifstream open_input(const Path& path) {
  std::ifstream file{path, std::ios::binary};
  if (!file) refuse_file("read", path, errno);
  if (is_directory(path)) refuse_file("read", path, EISDIR);
  return file;
}

std::string read_text(const Path& path, std::size_t most_bytes) {
  std::ifstream file = open_input(path);
  std::string text;
  for (std::array<char, 4096> block{}; file;) {
    file.read(block.data(), block.size());
    text.append(block.data(), static_cast<std::size_t>(file.gcount()));
    if (text.size() > most_bytes) {
      throw ConfigurationError{
          fmt::format("{:?} is over the limit of {}", path.string(), format_size(most_bytes))};
    }
  }
  if (file.bad()) refuse_file("read", path, errno);
  return text;
}

void write_text(const Path& path, std::string_view text) {
  const Path draft = draft_of(path);
  const bool is_direct = draft == path;
  const File file{std::fopen(draft.c_str(), "we"), &std::fclose};
  if (file && (is_direct || take_over_mode(file.get(), path)) && put(file.get(), text) &&
      (is_direct || commit(file.get(), draft, path))) {
    return;
  }
  const int error = errno;
  std::error_code missing;
  if (!is_direct) remove(draft, missing);
  refuse_file("write", path, error);
}

void replace_file(const Path& path, const Path& draft) {
  const File file{std::fopen(draft.c_str(), "re"), &std::fclose};
  if (!file || !take_over_mode(file.get(), path) || !commit(file.get(), draft, path))
    refuse_file("write", path, errno);
}

void require_writable(const Path& path) {
  for (const Path& file : {path, draft_of(path)}) {
    if (const int error = try_writing(file); error != 0) refuse_file("write", path, error);
  }
}

void require_writable_folder(const Path& path) {
  if (const int error = try_writing(draft_of(path / "trial")); error != 0)
    refuse_file("write in", path, error);
}

void require_writable_log(const Path& path) {
  if (const int error = try_writing(path); error != 0)
    refuse_file("write the event log", path, error);
}

void make_folder(const Path& path) {
  std::error_code error;
  create_directories(path, error);
  if (error) refuse_file("make the folder", path, error.value());
}

Path make_unique_folder(const Path& parent) {
  std::string name = absolute(parent) / "tessera-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) refuse_file("make the folder", name, errno);
  return name;
}

}  // namespace tessera::experiments
