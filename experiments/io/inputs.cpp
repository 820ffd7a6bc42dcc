#include <optional>

#include <fmt/format.h>
#include <sys/stat.h>

#include <tessera/experiments/io/inputs.hpp>
#include <tessera/regions/errors.hpp>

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

}  // namespace tessera::experiments
