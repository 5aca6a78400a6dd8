#include "harness/run/progress.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace numagauge {

namespace {

// A log file should not fill up with lines of progress.
constexpr double kSecondsBetweenBars = 0.2;
constexpr double kSecondsBetweenLines = 30;
constexpr std::size_t kBarWidth = 30;
// Above this, the time left is given in minutes.
constexpr double kMostPlainSeconds = 120;

}  // namespace

Progress::Progress(double total)
    : total_(total), on_terminal_(isatty(STDERR_FILENO) == 1 && environment("TERM") != "dumb") {}

void Progress::show(const std::string& benchmark) {
  const double pause = on_terminal_ ? kSecondsBetweenBars : kSecondsBetweenLines;
  if (benchmark == benchmark_ && since_shown_.seconds() < pause) return;
  benchmark_ = benchmark;
  since_shown_ = {};
  // The added second keeps the first few repetitions from swinging the pace.
  const double pace = (running_.seconds() + 1) / (done_ + 1);
  const double left = std::ceil(std::max(0.0, total_ - done_) * pace);
  const double share = total_ > 0 ? std::min(done_ / total_, 1.0) : 0;
  const std::string state =
      fmt::format("{:3.0f}% {}, about {} left", 100 * share, benchmark,
                  left < kMostPlainSeconds ? fmt::format("{} s", left) : format_seconds(left));
  if (on_terminal_) {
    const std::string bar(static_cast<std::size_t>(share * kBarWidth), '#');
    std::fputs(fmt::format("\r[{:-<{}}] {}\033[K", bar, kBarWidth, state).c_str(), stderr);
    drawn_ = true;
  } else {
    std::fputs((state + '\n').c_str(), stderr);
  }
}

void Progress::clear() {
  if (drawn_) std::fputs("\r\033[K", stderr);
  drawn_ = false;
}

}  // namespace numagauge
