#include "base/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/stop.hpp"
#include "base/text.hpp"

namespace numagauge {

std::optional<std::string> find_program(const std::string& name) {
  const auto runnable = [](const std::string& path) {
    struct stat status{};
    return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
           access(path.c_str(), X_OK) == 0;
  };
  if (name.find('/') != std::string::npos)
    return runnable(name) ? std::optional(name) : std::nullopt;
  for (const std::string& folder : split(environment("PATH").value_or("/usr/bin:/bin"), ':')) {
    if (std::string path = (folder.empty() ? "." : folder) + "/" + name; runnable(path))
      return path;
  }
  return std::nullopt;
}

Process::Process(const std::vector<std::string>& command, const std::map<int, int>& descriptors) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (int number = 0; number <= 2; ++number) {
    if (!descriptors.contains(number))
      posix_spawn_file_actions_addopen(&files, number, "/dev/null", O_RDWR, 0);
  }
  for (const auto& [number, ours] : descriptors)
    posix_spawn_file_actions_adddup2(&files, ours, number);
  // Signals that a run ignores must not stay ignored in its children.
  sigset_t usual;
  sigemptyset(&usual);
  for (const int signal : {SIGPIPE, SIGXFSZ}) sigaddset(&usual, signal);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &usual);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);

  std::vector<std::string> words = command;
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  errno = posix_spawnp(&id_, arguments.front(), &files, &attributes, arguments.data(), environ);
  const std::string failure = errno == 0 ? "" : errno_text();
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (!failure.empty()) throw Error("cannot start {}: {}", command.front(), failure);
}

Process::~Process() {
  if (status_) return;
  kill(-id_, SIGTERM);
  if (wait_for(2)) return;
  kill(-id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

std::optional<int> Process::wait_for(double seconds) {
  // A descriptor for the process tells of its end at once; kernels before 5.3 are polled.
  constexpr long kPidfdOpen = 434;
  const Descriptor handle(status_ ? -1 : static_cast<int>(syscall(kPidfdOpen, id_, 0)));
  for (const Stopwatch waited; !status_;) {
    int status = 0;
    if (waitpid(id_, &status, WNOHANG) != 0) status_ = status;
    const double left = seconds - waited.seconds();
    if (status_ || left <= 0) break;
    pollfd ended{handle.get(), POLLIN, 0};
    poll(&ended, 1, handle ? static_cast<int>(left * 1000) + 1 : 1);
  }
  return status_;
}

int Process::wait() {
  while (!wait_for(0.1)) check_stop();
  return status_.value_or(0);
}

std::string describe_status(int wait_status) {
  if (WIFSIGNALED(wait_status))
    return fmt::format("signal {} ({})", WTERMSIG(wait_status), strsignal(WTERMSIG(wait_status)));
  return fmt::format("exit status {}", WEXITSTATUS(wait_status));
}

}  // namespace numagauge
