// Other programs, started without a shell.
#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace numagauge {

// The path of an executable, searched for as a shell would.
std::optional<std::string> find_program(const std::string& name);

// A child in a process group of its own, so that a Ctrl-C reaches only us, and so that it can be
// ended together with its children.
class Process {
 public:
  // `descriptors` gives the child's own by number; any of 0 to 2 that it lacks is /dev/null.
  Process(const std::vector<std::string>& command, const std::map<int, int>& descriptors);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  // Kills it if it still runs.
  ~Process();

  pid_t id() const { return id_; }
  // Its wait status, once it has ended within so many seconds.
  std::optional<int> wait_for(double seconds);
  // Throws Stopped if the run is asked to stop meanwhile.
  int wait();

 private:
  pid_t id_ = -1;
  std::optional<int> status_;
};

// "exit status 3", "signal 11 (Segmentation fault)"
std::string describe_status(int wait_status);

}  // namespace numagauge
