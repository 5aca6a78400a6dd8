#include "launch/profile/profiled_run.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <set>

#include "base/error.hpp"
#include "launch/exec/environment.hpp"
#include "launch/exec/executable.hpp"
#include "launch/exec/ranks.hpp"

namespace numagauge::profiling {
namespace {

struct Pipe {
  Pipe() {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) throw Error("cannot make a pipe: {}", errno_text());
    reading = Descriptor(ends[0]);
    writing = Descriptor(ends[1]);
  }

  void send(int number) const {
    writing.write_all({reinterpret_cast<const char*>(&number), sizeof(number)});
  }
  // It gives 0 at the pipe's end.
  int receive() const {
    int number = 0;
    return read(reading.get(), &number, sizeof(number)) == sizeof(number) ? number : 0;
  }

  Descriptor reading;
  Descriptor writing;
};

// The child is killed if we are, as the program would have been.
pid_t fork_bound_child() {
  const pid_t child = fork();
  if (child < 0) throw Error("cannot start a process: {}", errno_text());
  if (child == 0) prctl(PR_SET_PDEATHSIG, SIGKILL);
  return child;
}

sigset_t signals_to_pass_on() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal :
       {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGWINCH})
    sigaddset(&signals, signal);
  return signals;
}

// A terminal, mpirun and Slurm send a signal to the program as well as to us. Passing it on would
// make it two, and many programs take a second for an order to quit at once. Nothing tells us who
// else has got a signal, so an idle child, the witness, reports those that it gets.
class Witness {
 public:
  // The signals must be blocked.
  Witness() : id_(fork_bound_child()) {
    if (id_ != 0) return;
    prctl(PR_SET_NAME, "witness");  // 'pkill numagauge' is meant for us alone
    const sigset_t signals = signals_to_pass_on();
    while (true) {
      const int signal = sigwaitinfo(&signals, nullptr);
      if (signal > 0) reports_.send(signal);
    }
  }
  Witness(const Witness&) = delete;
  Witness& operator=(const Witness&) = delete;
  ~Witness() {
    kill(id_, SIGKILL);
    waitpid(id_, nullptr, 0);
  }

  bool has_got(int signal) {
    constexpr int kPatienceMs = 200;
    pollfd reports{reports_.reading.get(), POLLIN, 0};
    while (!reported_.contains(signal) && poll(&reports, 1, kPatienceMs) > 0)
      reported_.insert(reports_.receive());
    return reported_.erase(signal) > 0;
  }

 private:
  Pipe reports_;
  pid_t id_;
  std::set<int> reported_;
};

// Blocks the signals that we wait for, and puts things back as they were.
class HeldSignals {
 public:
  HeldSignals() : held_(signals_to_pass_on()) {
    sigaddset(&held_, SIGCHLD);
    sigprocmask(SIG_BLOCK, &held_, &mask_before_);
    // If it is ignored, a child leaves no status.
    child_handler_before_ = std::signal(SIGCHLD, SIG_DFL);
  }

  int wait_for_one() const { return sigwaitinfo(&held_, nullptr); }
  void drop_pending() const {
    const timespec at_once{};
    while (sigtimedwait(&held_, nullptr, &at_once) > 0) {
    }
  }
  void restore() const {
    std::signal(SIGCHLD, child_handler_before_);
    sigprocmask(SIG_SETMASK, &mask_before_, nullptr);
  }

 private:
  sigset_t held_;
  sigset_t mask_before_{};
  sighandler_t child_handler_before_ = nullptr;
};

void export_profiling(const LedgerFile& ledgers, double overhead, const Machine& host) {
  constexpr int kSeveralRanks = 2;
  const std::optional<LocalRank> rank = local_rank();
  export_next_touch(0, host, host.cpu_ids(), rank ? rank->count.value_or(kSeveralRanks) : 1);
  preload_library("profile");
  setenv(ledger::kFileVariable, ledgers.path().c_str(), 1);
  setenv(ledger::kOverheadVariable, std::to_string(std::lround(1000 * overhead)).c_str(), 1);
}

[[noreturn]] void become_program(const std::string& path, std::vector<std::string>& words,
                                 const Pipe& errors) {
  setenv("NUMAGAUGE_PID", std::to_string(getpid()).c_str(), 1);
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  execvp(path.c_str(), arguments.data());
  errors.send(errno);
  _exit(EXIT_FAILURE);
}

int wait_passing_signals_on(pid_t program, const HeldSignals& signals) {
  Witness witness;
  while (true) {
    int status = 0;
    if (waitpid(program, &status, WNOHANG) == program) return status;
    const int signal = signals.wait_for_one();
    if (signal > 0 && signal != SIGCHLD && !witness.has_got(signal)) kill(program, signal);
  }
}

}  // namespace

void check_can_profile(const std::string& path, const std::vector<std::string>& words) {
  const std::string& name = words.front();
  if (file_name(path) == "numagauge" && words.size() > 1 && words[1] == "exec")
    throw InputError("put exec first: numagauge exec [OPTION...] -- numagauge profile -- PROGRAM");
  if (environment("NUMAGAUGE_ARM_AFTER_MS")) {
    throw InputError(
        "cannot profile under auto-next-touch or within another profile, since each arms the same "
        "pages; choose another placement");
  }
  if (const auto obstacle = next_touch_obstacle(path)) {
    // The remedies that name a placement are for `exec`.
    const bool has_fitting_remedy = obstacle->find("interleave") == std::string::npos;
    throw InputError("cannot profile {}: {}{}'numagauge inspect' works on any process", name,
                     has_fitting_remedy ? *obstacle : split(*obstacle, ';').front(),
                     has_fitting_remedy ? ", though " : "; ");
  }
}

int run_profiled(const std::string& path, std::vector<std::string> words, const LedgerFile& ledgers,
                 double overhead, const Machine& host) {
  export_profiling(ledgers, overhead, host);
  const HeldSignals signals;
  Pipe errors;
  const pid_t program = fork_bound_child();
  if (program == 0) {
    signals.restore();
    become_program(path, words, errors);
  }
  // What we start from now on, such as the Python that draws the page, is no part of the program.
  unsetenv("LD_PRELOAD");
  errors.writing = Descriptor();
  const int error = errors.receive();
  const int status = wait_passing_signals_on(program, signals);
  signals.drop_pending();
  signals.restore();
  std::signal(SIGCHLD, SIG_DFL);
  if (error == 0) return status;
  errno = error;
  throw InputError("cannot run {}: {}; check that it is a program for this machine", path,
                   errno_text());
}

void end_like(int wait_status) {
  if (WIFSIGNALED(wait_status)) {
    // Our own core would replace the program's.
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    prctl(PR_SET_DUMPABLE, 0);
    std::signal(WTERMSIG(wait_status), SIG_DFL);
    raise(WTERMSIG(wait_status));
  }
  constexpr int kShellsSignalBase = 128;
  std::exit(WIFEXITED(wait_status) ? WEXITSTATUS(wait_status)
                                   : kShellsSignalBase + WTERMSIG(wait_status));
}

}  // namespace numagauge::profiling
