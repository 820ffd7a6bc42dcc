#include <charconv>

#include <fmt/format.h>

#include <tessera/experiments/traces/format/bytes.hpp>
#include <tessera/experiments/traces/format/trace_file.hpp>
#include <tessera/regions/errors.hpp>

namespace tessera::traces {
namespace {

constexpr std::string_view kFirstWord = "tessera-trace ";
constexpr unsigned kTraceVersion = 1;

// The last line has the offset of the table of contents.
constexpr std::string_view kLastWord = "\ncontents ";
constexpr std::size_t kLastLineSize = kLastWord.size() + 20 + 1;

/// The number that ends the line, after the word.
std::optional<std::uint64_t> number_after(std::string_view word, std::string_view line) {
  if (!line.starts_with(word)) return {};
  std::uint64_t number = 0;
  const char* const end = line.data() + line.size();
  const auto [after, error] = std::from_chars(line.data() + word.size(), end, number);
  if (error != std::errc{} || after == end || *after != '\n') return {};
  return number;
}

}  // namespace

TraceWriter::TraceWriter(Path path) : path_{std::move(path)}, file_{path_, std::ios::binary} {
  append(fmt::format("{}{}\n", kFirstWord, kTraceVersion));
}

FramePlace TraceWriter::add_frame(std::string_view bytes) {
  const std::uint64_t offset = size_;
  append(compress(bytes, 3));
  return {offset, size_ - offset};
}

void TraceWriter::finish(const Contents& contents) {
  append(fmt::format("{}{:020}\n", kLastWord, add_frame(to_text(contents)).offset));
}

void TraceWriter::append(std::string_view bytes) {
  if (!(file_ << bytes << std::flush))
    throw std::system_error{errno, std::generic_category(), "cannot write " + path_.string()};
  size_ += bytes.size();
}

TraceFile::TraceFile(Path path) : path_{std::move(path)} {
  if (exists(path_) && !is_regular_file(path_))
    throw ConfigurationError{fmt::format("{}: a trace must be a plain file", path_.string())};
  file_ = experiments::open_input(path_);
  size_ = file_size(path_);
  try {
    check_first_line();
    contents_ = parse_contents(read_frame(find_contents()));
  } catch (const Malformed& error) {
    refuse_as_damaged(error.what());
  }
}

void TraceFile::check_first_line() const {
  const std::string start = read({0, std::min<std::uint64_t>(size_, 40)});
  const std::optional<std::uint64_t> version = number_after(kFirstWord, start);
  if (version == kTraceVersion) return;
  if (version > kTraceVersion) {
    throw ConfigurationError{
        fmt::format("{}: this trace is of version {}, and a later Tessera is needed to read it",
                    path_.string(), *version)};
  }
  if (size_ < kLastLineSize && kFirstWord.starts_with(start.substr(0, kFirstWord.size())))
    return;  // It is cut off, as the search for its last line will say.
  if (start.starts_with(kFirstWord)) throw Malformed{"its first line has no version"};
  throw ConfigurationError{
      fmt::format("{}: this is not a trace, or its start is damaged; `tessera record` makes one",
                  path_.string())};
}

FramePlace TraceFile::find_contents() const {
  const std::uint64_t end = size_ - std::min<std::uint64_t>(size_, kLastLineSize);
  const std::optional<std::uint64_t> offset = number_after(kLastWord, read({end, size_ - end}));
  if (!offset) {
    throw ConfigurationError{
        fmt::format("{}: this trace is cut off, or its end is damaged", path_.string())};
  }
  return {*offset, end - *offset};
}

// Each thread holds one frame, and together they may hold eight of the largest.
std::string TraceFile::read_frame(FramePlace place) const {
  return decompress(read(place),
                    8 * kLargestFrame / std::max<std::size_t>(contents_.threads.size(), 8));
}

std::string TraceFile::read(FramePlace place) const {
  if (place.offset > size_ || place.size > std::min(size_ - place.offset, 2 * kLargestFrame))
    throw Malformed{"a frame lies outside the file"};
  std::string bytes(place.size, '\0');
  const std::scoped_lock lock{mutex_};
  if (!file_.seekg(static_cast<std::streamoff>(place.offset)).read(bytes.data(), std::ssize(bytes)))
    throw Malformed{"a part of it cannot be read"};
  return bytes;
}

void TraceFile::refuse_as_damaged(std::string_view why) const {
  throw ConfigurationError{fmt::format("{}: this trace is damaged: {}", path_.string(), why)};
}

bool begins_as_trace(const Path& path) {
  std::error_code missing;
  if (!is_regular_file(path, missing)) return false;
  std::string start(kFirstWord.size(), '\0');
  std::ifstream{path, std::ios::binary}.read(start.data(), std::ssize(start));
  return start == kFirstWord;
}

}  // namespace tessera::traces
