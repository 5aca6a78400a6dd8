#include "launch/exec/launch.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <cmath>

#include "base/files.hpp"
#include "launch/exec/executable.hpp"
#include "launch/exec/placements.hpp"
#include "placement/pages/kernel.hpp"

namespace numagauge {
namespace {

void set_variable(const char* name, const std::string& value) { setenv(name, value.c_str(), 1); }

std::string comma_list(const std::vector<int>& numbers) {
  return fmt::format("{}", fmt::join(numbers, ","));
}

// The loader splits its list at spaces and colons, so a path with either goes by a descriptor.
std::string name_for_loader(const std::string& library) {
  if (library.find_first_of(" :") == std::string::npos) return library;
  constexpr int kOutOfTheWay = 900;  // above the descriptors that programs expect to get
  const Descriptor file(open(library.c_str(), O_RDONLY));
  const int kept_open = fcntl(file.get(), F_DUPFD, kOutOfTheWay);
  return fmt::format("/proc/{}/fd/{}", getpid(), kept_open);
}

void preload_library() {
  const auto library = installed_file("libexec/numagauge/libnumagauge-preload.so");
  if (!library) {
    throw InputError(
        "libexec/numagauge is not beside the program; install all of numagauge, not its binary "
        "alone");
  }
  const std::string name = name_for_loader(*library);
  const auto others = environment("LD_PRELOAD");
  set_variable("LD_PRELOAD", others ? *others + ":" + name : name);
}

void describe_threads(const Launch& launch, const Mapping& mapping, const Warn& warn) {
  for (const char* name : {"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"}) {
    if (!environment(name)) continue;
    warn(fmt::format(
        "{} is left out of the program's environment, since the mapping pins its threads", name));
    unsetenv(name);
  }
  const Seating seats = launch.threads ? mapping.seat(*launch.threads, launch.binding)
                                       : mapping.seat_order(launch.binding);
  set_variable("NUMAGAUGE_CPUS", comma_list(cpus_of(seats)));
}

void describe_next_touch(const Launch& launch, const Mapping& mapping, const Warn& warn) {
  const double milliseconds = std::ceil(launch.arm_after_seconds * 1000);
  set_variable("NUMAGAUGE_ARM_AFTER_MS", fmt::format("{:.0f}", milliseconds));
  set_variable("NUMAGAUGE_PID", std::to_string(getpid()));
  if (launch.serial_limit == 0) return;
  std::vector<int> others = mapping.near_nodes();
  std::erase(others, mapping.node_of_cluster(0));
  if (others.empty()) {
    warn("--serial-limit has no effect, since there is no second node to take the rest");
    return;
  }
  set_variable("NUMAGAUGE_SERIAL_LIMIT", std::to_string(launch.serial_limit));
  set_variable("NUMAGAUGE_OTHER_NODES", comma_list(others));
}

[[noreturn]] void replace_process(const std::string& path, std::vector<std::string>& program) {
  std::vector<char*> words;
  for (std::string& word : program) words.push_back(word.data());
  words.push_back(nullptr);
  execvp(path.c_str(), words.data());
  throw InputError("cannot run {}: {}; check that it is a program for this machine", path,
                   errno_text());
}

}  // namespace

void exec_program(const Launch& launch, const Mapping& mapping, const std::string& path,
                  std::vector<std::string> program, const Warn& warn) {
  if (const auto obstacle = placement_obstacle(launch.placement, mapping, path))
    throw InputError("cannot run {} under {}: {}", program.front(), launch.placement, *obstacle);
  for (const char* inherited : {"NUMAGAUGE_ARM_AFTER_MS", "NUMAGAUGE_SERIAL_LIMIT"})
    unsetenv(inherited);
  if (launch.threads) set_variable("OMP_NUM_THREADS", std::to_string(*launch.threads));
  if (uses_balancer(launch.placement) && sole_node())
    warn("on one node the kernel's balancer has nothing to move");

  if (const auto obstacle = preload_obstacle(path)) {
    const std::string cause = split(*obstacle, ';').front();
    warn(fmt::format("{}'s pages are placed, but its threads are not pinned: {}", program.front(),
                     cause));
  } else {
    preload_library();
    describe_threads(launch, mapping, warn);
    if (launch.placement == kAutoNextTouch) describe_next_touch(launch, mapping, warn);
  }
  set_memory_policy(launch.placement, mapping);
  replace_process(path, program);
}

}  // namespace numagauge
