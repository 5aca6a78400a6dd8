// One line on standard error, as the process ends.
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "launch/preload/preload.hpp"

namespace numagauge::preload {
namespace {

long own_process = 0;

double mebibytes(Address bytes) { return static_cast<double>(bytes) / (1 << 20); }

// It would be printed as 0.0.
bool is_nothing(Address bytes) { return mebibytes(bytes) < 0.05; }

const char* why_nothing() {
  if (phase == Phase::idle)
    return "it started no thread (its children, if any, report for themselves)";
  if (phase == Phase::watching) return "it ended first; give a shorter --arm-after";
  return tally.ended_by != nullptr ? tally.ended_by.load()
                                   : "it had no large data yet; try --arm-after SECONDS";
}

__attribute__((constructor)) void note_process() { own_process = call(SYS_getpid); }
__attribute__((destructor)) void report_at_end() { report(); }

}  // namespace

void report() {
  static std::atomic<bool> done{false};
  const bool concerned =
      settings().next_touch && (settings().is_first_process || phase != Phase::idle);
  if (!concerned || own_process != call(SYS_getpid) || done.exchange(true)) return;
  std::array<char, 512> line{};
  std::size_t length = 0;
  const auto add = [&](const char* format, auto... values) {
    length = std::min(line.size() - 1, length + std::snprintf(&line[length], line.size() - length,
                                                              format, values...));
  };
  add("numagauge: auto-next-touch in %.100s: armed %.1f MiB, moved %.1f MiB",
      program_invocation_short_name, mebibytes(tally.armed), mebibytes(tally.moved));
  if (is_nothing(tally.armed)) {
    add("; warning: nothing was armed, since %s", why_nothing());
  } else if (tally.ended_by != nullptr && tally.touched < tally.armed / 10 * 9) {
    add("; disarmed after %.1f MiB were touched, since %s", mebibytes(tally.touched),
        tally.ended_by.load());
    if (tally.ending_call >= 0) add(" (number %ld)", tally.ending_call.load());
  } else if (is_nothing(tally.moved)) {
    add("; warning: %s",
        "nothing moved, since every page was already on the node of the thread that touched it");
  }
  line[length] = '\n';
  call(SYS_write, STDERR_FILENO, line.data(), length + 1);
}

}  // namespace numagauge::preload

// Many tools close standard error as they end, and shells leave through _exit.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved ones
NUMAGAUGE_EXPORT int fclose(FILE* file) {
  if (file == stderr) numagauge::preload::report();
  return NUMAGAUGE_NEXT(fclose)(file);
}

NUMAGAUGE_EXPORT void _exit(int status) {
  numagauge::preload::report();
  while (true) numagauge::preload::call(SYS_exit_group, status);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
