// numagauge-timer stands at both ends of a command that `advise` runs, and appends to a log what
// advise/timed_run.cpp reads. Times are nanoseconds of the monotonic clock.
//
//   numagauge-timer keep LOG PARENT COMMAND...
// is the command's parent. If it is told to end, or if PARENT dies, it ends the command with all of
// its descendants. It logs "end TIME WAIT_STATUS CPU_MICROSECONDS WAS_TOLD_TO_END".
//
//   numagauge-timer start LOG PROGRAM...
// comes last before the program, in each rank, so that no launcher's start-up is timed. It logs
// "start TIME PID HOST CPU,CPU,..." and replaces itself with the program.
#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;

// `advise` itself waits two seconds for this program to end.
constexpr std::chrono::milliseconds kGrace{1500};
constexpr std::chrono::milliseconds kPause{10};
constexpr int kCannotRun = 127;  // as in a shell
constexpr int kBadUsage = 2;
constexpr int kMostCpus = 65536;

std::string now() {
  const std::chrono::nanoseconds time = Clock::now().time_since_epoch();
  return std::to_string(time.count());
}

// The log exists only on the host of `advise`. Ranks elsewhere leave no line.
int open_log(const char* path) { return open(path, O_WRONLY | O_APPEND | O_CLOEXEC); }

void append_line(int log, const std::string& line) {
  // `advise` notices a missing line, and says so.
  [[maybe_unused]] const ssize_t written = write(log, line.data(), line.size());
}

[[noreturn]] void become(char** command) {
  execvp(command[0], command);
  std::fprintf(stderr, "numagauge: cannot run %s: %s\n", command[0], std::strerror(errno));
  _exit(kCannotRun);
}

std::string own_cpus() {
  std::vector<cpu_set_t> mask(kMostCpus / CPU_SETSIZE);
  const std::size_t bytes = mask.size() * sizeof(cpu_set_t);
  sched_getaffinity(0, bytes, mask.data());
  std::string list;
  for (int cpu = 0; cpu < kMostCpus; ++cpu) {
    if (CPU_ISSET_S(cpu, bytes, mask.data())) list += std::to_string(cpu) + ',';
  }
  return list;
}

[[noreturn]] void start(const char* log_path, char** program) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  const std::string facts = std::to_string(getpid()) + ' ' + host.data() + ' ' + own_cpus();
  const int log = open_log(log_path);
  append_line(log, "start " + now() + ' ' + facts + '\n');
  become(program);
}

// As a subreaper, this process inherits every descendant whose parent has ended.
std::vector<pid_t> own_children() {
  std::ifstream list("/proc/self/task/" + std::to_string(getpid()) + "/children");
  std::vector<pid_t> children;
  for (pid_t child = 0; list >> child;) children.push_back(child);
  return children;
}

// Returns false once no child is left. It keeps the wait status of `command`.
bool reap(pid_t command, std::optional<int>& status_of_command) {
  while (true) {
    int status = 0;
    const pid_t ended = waitpid(-1, &status, WNOHANG);
    if (ended <= 0) return ended == 0;
    if (ended == command) status_of_command = status;
  }
}

void end_descendants(pid_t command, std::optional<int>& status) {
  // This process leads the group, and has the signal blocked.
  if (getpgrp() == getpid()) kill(0, SIGTERM);
  std::set<pid_t> asked;
  const Clock::time_point deadline = Clock::now() + kGrace;
  while (reap(command, status)) {
    const bool is_late = Clock::now() > deadline;
    if (is_late && !status) kill(command, SIGKILL);
    for (const pid_t child : own_children()) {
      const bool is_new = getpgid(child) != getpgrp() && asked.insert(child).second;
      if (is_late || is_new) kill(child, is_late ? SIGKILL : SIGTERM);
    }
    std::this_thread::sleep_for(kPause);
  }
}

long children_cpu_microseconds() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1'000'000 + usage.ru_utime.tv_usec +
         usage.ru_stime.tv_usec;
}

int keep(const char* log_path, const std::string& parent, char** command) {
  // An ignored SIGCHLD would throw the wait status away.
  std::signal(SIGCHLD, SIG_DFL);
  sigset_t awaited;
  sigset_t inherited;
  sigemptyset(&awaited);
  for (const int signal : {SIGCHLD, SIGTERM, SIGINT, SIGHUP}) sigaddset(&awaited, signal);
  sigprocmask(SIG_BLOCK, &awaited, &inherited);
  // Under another name it survives "pkill -9 numagauge", and can clear up after it.
  prctl(PR_SET_NAME, "program-keeper");
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  const auto is_orphan = [&] { return std::to_string(getppid()) != parent; };
  if (is_orphan()) return kCannotRun;

  const pid_t child = fork();
  if (child < 0) {
    std::perror("numagauge: cannot fork");
    return kCannotRun;
  }
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, &inherited, nullptr);
    become(command);
  }

  std::optional<int> status;
  bool was_told_to_end = false;
  while (!status) {
    const int signal = sigwaitinfo(&awaited, nullptr);
    was_told_to_end = signal > 0 && signal != SIGCHLD;
    if (was_told_to_end) end_descendants(child, status);
    reap(child, status);
  }
  const std::string end = now();
  append_line(open_log(log_path), "end " + end + ' ' + std::to_string(*status) + ' ' +
                                      std::to_string(children_cpu_microseconds()) +
                                      (was_told_to_end ? " 1\n" : " 0\n"));
  if (is_orphan()) unlink(log_path);
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string mode = argc > 1 ? argv[1] : "";
  if (mode == "start" && argc > 3) start(argv[2], argv + 3);
  if (mode == "keep" && argc > 4) return keep(argv[2], argv[3], argv + 4);
  std::fputs("numagauge-timer is a helper of 'numagauge advise'\n", stderr);
  return kBadUsage;
}
