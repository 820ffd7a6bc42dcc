#include <fmt/format.h>
#include <unistd.h>

#include <tessera/experiments/io/progress_bar.hpp>
#include <tessera/experiments/io/table.hpp>

namespace tessera::experiments {

ProgressBar::ProgressBar(std::string label) : label_{std::move(label)} { show(0); }

bool ProgressBar::is_visible() { return isatty(STDERR_FILENO) != 0; }

ProgressBar::~ProgressBar() {
  if (is_visible()) std::fputs("\r\033[K", stderr);
}

void ProgressBar::show(double share, const std::string& note) const {
  if (!is_visible()) return;
  constexpr int kWidth = 24;
  share = std::clamp(share, 0.0, 1.0);
  const std::string bar(static_cast<std::size_t>(share * kWidth), '#');
  const std::string line =
      fmt::format("{} [{:.<{}}] {:3.0f}% {}", label_, bar, kWidth, share * 100, note);
  fmt::print(stderr, "\r{:.79}\033[K", printable(line));  // a line that wraps cannot be redrawn
}

}  // namespace tessera::experiments
