#include <chrono>
#include <system_error>
#include <utility>

#include <unistd.h>

#include <tessera/runtime/inspection/hprof/output.hpp>

namespace tessera::internals::hprof {
namespace {

/// A record's heading, and what `put` writes past a value.
constexpr std::size_t kSlack = 32;

}  // namespace

Output::Output(int file) : file_{file} {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  put(kMagic);
  put(0, 1);
  put(kId, 4);
  put(static_cast<std::uint64_t>(now / std::chrono::milliseconds{1}), 8);
}

void Output::begin(Record record, std::size_t size) {
  end_segment();
  put(static_cast<std::uint8_t>(record), 1);
  put(0, 4);
  put(size, 4);
}

// An open segment stays in the buffer, where its length is filled in last. An item that is too
// large for that is a segment of its own, whose length is known at once.
void Output::begin(Item item, std::size_t size) {
  if (used_ + size + kSlack > buffer_.size()) {
    end_segment();
    flush();
  }
  if (segment_body_ == 0) {
    begin(Record::segment, 1 + size);
    if (size + kSlack <= buffer_.size()) segment_body_ = used_;
  }
  put(static_cast<std::uint8_t>(item), 1);
}

void Output::put(std::string_view bytes) {
  while (!bytes.empty()) {
    if (used_ == buffer_.size()) flush();
    const std::size_t count = bytes.copy(&buffer_[used_], buffer_.size() - used_);
    used_ += count;
    bytes.remove_prefix(count);
  }
}

void Output::finish() {
  begin(Record::end, 0);
  flush();
}

void Output::end_segment() {
  if (const std::size_t body = std::exchange(segment_body_, 0); body != 0)
    store(body - 4, (used_ - body) << 32, 4);
}

void Output::flush() {
  for (std::string_view left{buffer_.data(), std::exchange(used_, 0)}; !left.empty();) {
    const ssize_t count = ::write(file_, left.data(), left.size());
    if (count < 0 && errno != EINTR) throw std::system_error{errno, std::generic_category()};
    if (count > 0) left.remove_prefix(static_cast<std::size_t>(count));
  }
}

}  // namespace tessera::internals::hprof
