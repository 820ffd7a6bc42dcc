#pragma once

#include <map>
#include <span>
#include <vector>

#include <sys/types.h>

#include <tessera/experiments/io/files.hpp>

namespace tessera::experiments {

/// The files that a command reads, which it must not destroy. They are known by their inodes, so
/// no link or other spelling hides one. All that is no regular file is ignored.
class Inputs {
 public:
  explicit Inputs(std::span<const Path> files);

  /// Throws a ConfigurationError if `output` is one of them.
  void spare(const Path& output) const;

  /// Throws a ConfigurationError if one of them lies in the folder, at any depth.
  void spare_folder(const Path& folder) const;

  /// Spares them, and then requires that `write_text` can write the output.
  void check_output(const Path& output) const;

 private:
  std::multimap<std::pair<dev_t, ino_t>, Path> files_;
};

/// Each path that a command may name, also after "=", in a class path or in a script's text.
std::vector<Path> files_named_in(const std::vector<std::string>& program, const Path& directory);

}  // namespace tessera::experiments
