#include "harness/run/child_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/process.hpp"
#include "base/stop.hpp"

namespace numagauge {
namespace {

[[noreturn]] void answer_and_exit(const std::function<std::string()>& work,
                                  const Descriptor& to_parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  bool answered = false;
  try {
    answered = to_parent.write_all(work());
  } catch (...) {  // NOLINT(bugprone-empty-catch): the exit status tells the parent
  }
  // The parent's destructors and buffers are not ours to run or flush.
  _exit(answered ? 0 : 1);
}

// False if the run was asked to stop first.
bool wait_until_readable(const Descriptor& from_child) {
  constexpr int kMillisecondsBetweenLooks = 200;
  pollfd answer{from_child.get(), POLLIN, 0};
  while (stop_signal() == 0) {
    if (poll(&answer, 1, kMillisecondsBetweenLooks) > 0) return true;
  }
  return false;
}

}  // namespace

std::string run_in_child_process(const std::function<std::string()>& work) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error("cannot make a pipe: {}", errno_text());
  const Descriptor from_child(ends[0]);
  Descriptor to_parent(ends[1]);
  const pid_t child = fork();
  if (child < 0) throw Skipped("cannot start a process: {}; raise ulimit -u", errno_text());
  if (child == 0) answer_and_exit(work, to_parent);

  // The read below ends only when no process has the pipe open for writing.
  to_parent = Descriptor();
  if (!wait_until_readable(from_child)) kill(child, SIGKILL);
  std::string text = from_child.read_all().value_or("");
  int status = 0;
  waitpid(child, &status, 0);
  check_stop();
  if (status != 0) throw Error("its process died ({})", describe_status(status));
  return text;
}

}  // namespace numagauge
