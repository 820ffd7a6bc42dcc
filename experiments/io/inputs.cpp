#include <optional>

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>
#include <sys/stat.h>

#include <tessera/experiments/io/inputs.hpp>
#include <tessera/regions/errors.hpp>
#include <tessera/regions/internal_names.hpp>

namespace tessera::experiments {
namespace {

std::optional<std::pair<dev_t, ino_t>> inode_of(const Path& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  return std::pair{status.st_dev, status.st_ino};
}

}  // namespace

Inputs::Inputs(std::span<const Path> files) {
  for (const Path& file : files) {
    if (const auto inode = inode_of(file)) files_.emplace(*inode, file);
  }
}

void Inputs::spare(const Path& output) const {
  const auto inode = inode_of(output);
  const auto input = inode ? files_.find(*inode) : files_.end();
  if (input == files_.end()) return;
  throw ConfigurationError{
      fmt::format("writing {:?} would destroy {:?}, which is what is being read", output.string(),
                  input->second.string())};
}

void Inputs::spare_folder(const Path& folder) const {
  std::error_code missing;
  for (const auto& [inode, file] : files_) {
    for (Path above = canonical(file, missing); above.has_relative_path();
         above = above.parent_path()) {
      if (!equivalent(above, folder, missing)) continue;
      throw ConfigurationError{
          fmt::format("writing in {:?} could destroy {:?}, which is what is being read",
                      folder.string(), file.string())};
    }
  }
}

void Inputs::check_output(const Path& output) const {
  spare(output);
  require_writable(output);
}

std::vector<Path> files_named_in(const std::vector<std::string>& program, const Path& directory) {
  std::vector<Path> files;
  std::vector<std::string> parts;
  for (const std::string& word : program) {
    boost::split(parts, word, boost::is_any_of(" \t\n=:;&|<>()'\""));
    parts.insert(parts.end(), {word, word.substr(word.find('=') + 1)});
    for (const std::string& part : parts) files.push_back(directory / part);
  }
  const char* const path = std::getenv("PATH");  // NOLINT(concurrency-mt-unsafe)
  if (path != nullptr && program.front().find('/') == std::string::npos) {
    for (const std::string& folder : boost::split(parts, std::string{path}, boost::is_any_of(":")))
      files.push_back(directory / folder / program.front());
  }
  return files;
}

}  // namespace tessera::experiments
