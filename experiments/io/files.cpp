#include <array>
#include <memory>

#include <fmt/format.h>
#include <unistd.h>

#include <tessera/experiments/io/files.hpp>
#include <tessera/regions/errors.hpp>

namespace tessera::experiments {
namespace {

[[noreturn]] void refuse_file(std::string_view verb, const Path& path, int error) {
  throw ConfigurationError{fmt::format("cannot {} {:?}: {}", verb, path.string(),
                                       std::generic_category().message(error))};
}

bool put(std::FILE* file, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), file) == text.size() && std::fflush(file) == 0;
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
  std::error_code missing;
  const bool is_direct = is_other(path, missing) || is_symlink(path, missing);  // as /dev/stdout
  const Path draft = is_direct ? path : Path{fmt::format("{}.{}.part", path.string(), getpid())};
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{std::fopen(draft.c_str(), "we"),
                                                             &std::fclose};
  if (file && put(file.get(), text) &&
      (is_direct ||
       (fsync(fileno(file.get())) == 0 && std::rename(draft.c_str(), path.c_str()) == 0))) {
    return;
  }
  const int error = errno;
  if (!is_direct) remove(draft, missing);
  refuse_file("write", path, error);
}

void make_folder(const Path& path) {
  std::error_code error;
  create_directories(path, error);
  if (error) refuse_file("make the folder", path, error.value());
}

Path make_unique_folder() {
  std::string name = absolute(std::filesystem::temp_directory_path()) / "tessera-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) refuse_file("make the folder", name, errno);
  return name;
}

}  // namespace tessera::experiments
