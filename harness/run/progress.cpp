#include "harness/run/progress.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace numagauge {

Progress::Progress(double total)
    : total_(total), on_terminal_(isatty(STDERR_FILENO) == 1 && environment("TERM") != "dumb") {}

void Progress::show(const std::string& benchmark) {
  if (benchmark == benchmark_ && since_shown_.seconds() < (on_terminal_ ? 0.2 : 30)) return;
  benchmark_ = benchmark;
  since_shown_ = {};
  // The added second keeps the first few repetitions from swinging the pace.
  const double pace = (running_.seconds() + 1) / (done_ + 1);
  const double left = std::ceil(std::max(0.0, total_ - done_) * pace);
  const double share = std::clamp(done_ / std::max(total_, 1e-9), 0.0, 1.0);
  const std::string state =
      fmt::format("{:3.0f}% {}, about {} left", 100 * share, benchmark,
                  left < 120 ? fmt::format("{} s", left) : format_seconds(left));
  constexpr std::size_t kWidth = 30;
  const std::string bar(static_cast<std::size_t>(share * kWidth), '#');
  std::fputs((on_terminal_ ? fmt::format("\r[{:-<{}}] {}\033[K", bar, kWidth, state) : state + '\n')
                 .c_str(),
             stderr);
  drawn_ = on_terminal_;
}

void Progress::clear() {
  if (std::exchange(drawn_, false)) std::fputs("\r\033[K", stderr);
}

}  // namespace numagauge
