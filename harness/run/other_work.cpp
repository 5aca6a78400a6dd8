#include "harness/run/other_work.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>
#include <thread>

#include "base/files.hpp"

namespace numagauge {
namespace {

// Over this long, the kernel's rounding is about a tenth of a CPU.
constexpr double kStretchSeconds = 0.15;
// Daemons and the kernel's own threads stay below half a CPU, and below a hundredth of a large
// machine.
constexpr double kLeastForeignCpus = 0.5;
constexpr double kLeastForeignShare = 0.01;

double own_cpu_seconds() {
  double seconds = 0;
  for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    getrusage(who, &usage);
    for (const timeval time : {usage.ru_utime, usage.ru_stime})
      seconds += static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) * 1e-6;
  }
  return seconds;
}

}  // namespace

MachineTimes MachineTimes::parse(std::string_view stat) {
  std::istringstream first_line{std::string(stat.substr(0, stat.find('\n')))};
  std::string label;
  double user = 0;
  double nice = 0;
  double system = 0;
  double idle = 0;
  double disk = 0;
  double interrupts = 0;
  double soft_interrupts = 0;
  double stolen = 0;
  first_line >> label >> user >> nice >> system >> idle >> disk >> interrupts >> soft_interrupts >>
      stolen;
  const auto ticks_per_second = static_cast<double>(sysconf(_SC_CLK_TCK));
  MachineTimes times;
  times.busy = (user + nice + system + interrupts + soft_interrupts) / ticks_per_second;
  times.not_busy = (idle + disk + stolen) / ticks_per_second;
  for (const std::string& line : split(stat, '\n')) {
    if (line.starts_with("cpu") && !line.starts_with("cpu ")) ++times.cpus;
  }
  return times;
}

// Busy time is only sampled at timer ticks, and some sandboxes count no idle time. Other work has
// to show in both.
double foreign_cpus(const MachineTimes& before, const MachineTimes& after) {
  const double wall = after.wall - before.wall;
  const double by_busy = after.busy - before.busy;
  const double by_idle = after.cpus * wall - (after.not_busy - before.not_busy);
  return (std::min(by_busy, by_idle) - (after.own - before.own)) / wall;
}

MachineTimes OtherWorkWatch::read() const {
  MachineTimes times = MachineTimes::parse(read_setting("/proc/stat").value_or(""));
  times.own = own_cpu_seconds();
  times.wall = clock_.seconds();
  return times;
}

bool OtherWorkWatch::is_busy() {
  if (!has_verdict_ || clock_.seconds() >= stretch_start_.wall + kStretchSeconds)
    wait_for_verdict();
  return busy_;
}

void OtherWorkWatch::wait_for_verdict() {
  const double missing = stretch_start_.wall + kStretchSeconds - clock_.seconds();
  std::this_thread::sleep_for(std::chrono::duration<double>(missing));
  const MachineTimes now = read();
  busy_ = foreign_cpus(stretch_start_, now) >
          std::max(kLeastForeignCpus, kLeastForeignShare * now.cpus);
  has_verdict_ = true;
  stretch_start_ = now;
}

}  // namespace numagauge
