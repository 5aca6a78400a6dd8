// The closing line: what auto-next-touch did, how well that worked, and if not well, why.
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "launch/preload/next_touch/life_cycle.hpp"
#include "launch/preload/next_touch/next_touch.hpp"
#include "launch/preload/next_touch/phases.hpp"
#include "launch/preload/support/interpose.hpp"
#include "launch/preload/support/message.hpp"
#include "launch/preload/support/settings.hpp"

namespace numagauge::preload {
namespace {

// Less than this part of the armed memory is not worth a warning.
constexpr Bytes kNotablePart = 4;

// An older sample may have missed the last phase of the program.
constexpr Time kNotableAge = 5s;

double mebibytes(Bytes size) { return static_cast<double>(size) / kMiB; }

void add_cause(Message& line, Obstacle obstacle, const char* otherwise) {
  line.add(", since %s", obstacle ? obstacle.clause : otherwise);
  if (!obstacle || obstacle.call == Call::kNone) return;
  if (const char* name = name_of_call(obstacle.call)) {
    line.add(" %s", name);
  } else {
    line.add(" a system call that is newer than numagauge (%ld)", obstacle.call);
  }
}

void explain_nothing_armed(Message& line, const Findings& found) {
  line.add("; warning: nothing was armed");
  if (obstacle_to_start() || !has_started()) {
    add_cause(line, obstacle_to_start(),
              "it started no thread (its children, if any, report for themselves)");
  } else if (found.is_before_delay) {
    add_cause(line, {}, "it ended first; leave out --arm-after");
  } else {
    add_cause(line, found.obstacle,
              "its threads had no data of 1 MiB or more, or worked only for moments");
  }
}

void explain_poor_share(Message& line, const Findings& found) {
  line.add("; warning: that is poor");
  if (!found.is_from_sample) {
    add_cause(line, {},
              "the kernel would not move them: they are shared or locked, or a node is full");
  } else if (found.moving_did_not_help) {
    add_cause(line, {},
              "moving did not help: threads on several nodes use the same pages, or keep changing "
              "their parts; try --placement interleave");
  } else {
    add_cause(line, found.obstacle, "it ended before they were moved");
  }
}

void add_share(Message& line, const Findings& found) {
  line.add("; %.0f%% of sampled pages ended near their users", 100 * *found.near_share);
  const Time age = now() - found.sampled_at;
  if (!found.is_from_sample) {
    line.add(" (as moved; it ended before a later check)");
  } else if (age > kNotableAge) {
    line.add(" (last checked %ld s before the end)", static_cast<long>(age / 1s));
  }
  if (*found.near_share < kLeastGoodShare) explain_poor_share(line, found);
}

void add_outcome(Message& line, const Findings& found) {
  if (found.near_share) add_share(line, found);
  if (!settings().has_several_homes)
    line.add("; its CPUs are all on one node, so it gains nothing");
  if (found.left_unplaced > found.armed / kNotablePart) {
    line.add("; warning: %.1f MiB were left where they were", mebibytes(found.left_unplaced));
    add_cause(line, found.obstacle, "no parallel work followed their filling");
  } else if (!found.near_share) {
    line.add("; warning: no page was sampled");
    add_cause(line, found.obstacle, "no parallel work touched the armed memory");
  } else if (!found.is_from_sample && found.used_in_parallel < found.armed / kNotablePart) {
    line.add("; warning: parallel work touched only %.1f MiB", mebibytes(found.used_in_parallel));
  }
}

void report() {
  static constinit std::atomic<bool> has_reported{false};
  if (!settings().next_touch) return;
  // Of the first process's descendants, only those that have started threads report.
  const bool is_first_process = settings().first_process == call(SYS_getpid);
  if (!is_first_process && !has_created_threads()) return;
  const bool is_repeat = has_reported.exchange(true);
  if (is_repeat) return;

  const KeepErrno keep_errno;
  // The child of a fork has a copy of its parent's findings.
  const Findings found = is_next_touch_process() ? findings() : Findings{};
  Message line;
  line.add("auto-next-touch in %.100s: armed %.1f MiB, moved %.1f MiB",
           program_invocation_short_name, mebibytes(found.armed), mebibytes(found.moved));
  if (found.armed == 0) {
    explain_nothing_armed(line, found);
  } else {
    add_outcome(line, found);
  }
  line.print();
}

// Leak checkers run after this, with system calls that a resting thread would make unseen.
[[gnu::destructor]] void report_at_exit() {
  stop_following();
  report();
}

}  // namespace

// Registered this late, it runs before the handlers with which programs close standard error.
void report_before_exit_handlers() { std::atexit(report_at_exit); }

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
