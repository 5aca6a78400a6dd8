// Other programs, started without a shell.
#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace numagauge {

// The path of an executable, searched for as a shell would, or nothing if there is none.
std::optional<std::string> find_program(const std::string& name);

// Owns a child process. The child has a process group of its own, so that a Ctrl-C reaches only
// us, and so that it can be ended together with its children.
class Process {
 public:
  // `descriptors` maps the child's descriptors to ours, which the caller still owns. A standard
  // stream that is not listed is /dev/null. Throws Error if the program cannot be started.
  Process(const std::vector<std::string>& command, const std::map<int, int>& descriptors);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  // If the child still runs, its group gets SIGTERM, and two seconds later SIGKILL.
  ~Process();

  pid_t id() const { return id_; }
  // The child's wait status, or nothing if it still runs after so many seconds.
  std::optional<int> wait_for(double seconds);
  // The child's wait status. Throws Stopped if the run is asked to stop meanwhile.
  int wait();

 private:
  pid_t id_ = -1;
  std::optional<int> status_;
};

// "exit status 3", "signal 11 (Segmentation fault)"
std::string describe_status(int wait_status);

}  // namespace numagauge
