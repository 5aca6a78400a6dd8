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
namespace {

bool is_runnable(const std::string& path) {
  struct stat status{};
  const bool exists = stat(path.c_str(), &status) == 0;
  return exists && S_ISREG(status.st_mode) && access(path.c_str(), X_OK) == 0;
}

// Owns the settings that posix_spawn takes.
class SpawnSettings {
 public:
  explicit SpawnSettings(const std::map<int, int>& descriptors) {
    posix_spawn_file_actions_init(&files_);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
      if (descriptors.contains(stream)) continue;
      posix_spawn_file_actions_addopen(&files_, stream, "/dev/null", O_RDWR, 0);
    }
    for (const auto& [childs, ours] : descriptors) {
      posix_spawn_file_actions_adddup2(&files_, ours, childs);
    }

    // Signals that a run ignores must not stay ignored in its children.
    sigset_t restored;
    sigemptyset(&restored);
    sigaddset(&restored, SIGPIPE);
    sigaddset(&restored, SIGXFSZ);
    posix_spawnattr_init(&attributes_);
    posix_spawnattr_setsigdefault(&attributes_, &restored);
    posix_spawnattr_setflags(&attributes_, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
  }
  SpawnSettings(const SpawnSettings&) = delete;
  SpawnSettings& operator=(const SpawnSettings&) = delete;
  ~SpawnSettings() {
    posix_spawnattr_destroy(&attributes_);
    posix_spawn_file_actions_destroy(&files_);
  }

  const posix_spawn_file_actions_t* files() const { return &files_; }
  const posix_spawnattr_t* attributes() const { return &attributes_; }

 private:
  posix_spawn_file_actions_t files_{};
  posix_spawnattr_t attributes_{};
};

// A descriptor that becomes readable when the process ends. It is empty before Linux 5.3.
Descriptor watch_for_end(pid_t process) {
  constexpr long kPidfdOpen = 434;  // the same on all architectures; old headers lack its name
  return Descriptor(static_cast<int>(syscall(kPidfdOpen, process, 0)));
}

}  // namespace

std::optional<std::string> find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    if (!is_runnable(name)) return std::nullopt;
    return name;
  }
  for (const std::string& folder : split(environment("PATH").value_or("/usr/bin:/bin"), ':')) {
    // An empty entry means the current folder.
    std::string path = (folder.empty() ? "." : folder) + "/" + name;
    if (is_runnable(path)) return path;
  }
  return std::nullopt;
}

Process::Process(const std::vector<std::string>& command, const std::map<int, int>& descriptors) {
  const SpawnSettings settings(descriptors);
  std::vector<std::string> words = command;
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  errno = posix_spawnp(&id_, arguments.front(), settings.files(), settings.attributes(),
                       arguments.data(), environ);
  if (errno != 0) throw Error("cannot start {}: {}", command.front(), errno_text());
}

Process::~Process() {
  constexpr double kGraceSeconds = 2;
  if (status_) return;
  // A negative id names the whole group.
  kill(-id_, SIGTERM);
  const bool ended = wait_for(kGraceSeconds).has_value();
  if (ended) return;
  kill(-id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

std::optional<int> Process::wait_for(double seconds) {
  if (status_) return status_;
  const Descriptor end = watch_for_end(id_);
  const Stopwatch waited;
  while (true) {
    int status = 0;
    const bool still_runs = waitpid(id_, &status, WNOHANG) == 0;
    if (!still_runs) {
      status_ = status;
      return status_;
    }
    const double seconds_left = seconds - waited.seconds();
    if (seconds_left <= 0) return std::nullopt;
    // Without a descriptor, poll() only sleeps, and the child is looked at every millisecond.
    const int timeout_ms = end ? static_cast<int>(seconds_left * 1000) + 1 : 1;
    pollfd watched{end.get(), POLLIN, 0};
    poll(&watched, 1, timeout_ms);
  }
}

int Process::wait() {
  // This bounds how late a request to stop is noticed. The child's end is noticed at once.
  constexpr double kSliceSeconds = 0.1;
  while (true) {
    const std::optional<int> status = wait_for(kSliceSeconds);
    if (status) return *status;
    check_stop();
  }
}

std::string describe_status(int wait_status) {
  if (!WIFSIGNALED(wait_status)) return fmt::format("exit status {}", WEXITSTATUS(wait_status));
  const int signal = WTERMSIG(wait_status);
  return fmt::format("signal {} ({})", signal, strsignal(signal));
}

}  // namespace numagauge
