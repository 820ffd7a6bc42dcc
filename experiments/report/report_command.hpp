#pragma once

#include <tessera/experiments/io/files.hpp>

namespace tessera::experiments {

/// `source` is an event log or a sweep's folder. Either of the others may be empty.
void report_command(const Path& source, const Path& page_file, const Path& figures_folder);

/// `format` is "hotspot", "chrome", "csv" or "latex". With no file, it prints.
void export_command(const Path& source, const std::string& format, const Path& file);

}  // namespace tessera::experiments
