#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

namespace tessera::experiments {

using Path = std::filesystem::path;

/// Writes to standard output, and throws if that fails.
void print(std::string_view text);

/// One line on standard error, under the command's name.
void warn(std::string_view text);

/// These throw a ConfigurationError that names the file and the cause.
std::ifstream open_input(const Path& path);
std::string read_text(const Path& path, std::size_t most_bytes);

/// A reader finds the old contents or all of the new, whenever this process or its machine dies.
/// A file that is replaced keeps its mode.
void write_text(const Path& path, std::string_view text);

/// The same, for contents that are in another file on the same disk, which goes.
void replace_file(const Path& path, const Path& draft);

/// These throw now what the writing would throw after the work: that of `write_text`, that of a new
/// file in a folder, and that of a heap, which writes its log in place.
void require_writable(const Path& path);
void require_writable_folder(const Path& path);
void require_writable_log(const Path& path);

void make_folder(const Path& path);

Path make_unique_folder(const Path& parent);

}  // namespace tessera::experiments
