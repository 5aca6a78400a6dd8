#include <unistd.h>

#include <cstdlib>
#include <ctime>

#include "launch/preload/preload.hpp"

namespace numagauge::preload {
namespace {

template <typename Take>
void read_list(const char* name, const Take& take) {
  for (char* text = std::getenv(name); text != nullptr && *text >= '0' && *text <= '9';
       text += *text == ',' ? 1 : 0)
    take(std::strtoul(text, &text, 10));
}

}  // namespace

// Read on first use, since other libraries' constructors may start threads before ours has run.
const Settings& settings() {
  static Settings all;
  static bool known = false;
  if (known) return all;
  read_list("NUMAGAUGE_CPUS", [](unsigned long cpu) {
    if (all.cpu_count < Settings::kMostSeats && cpu < Settings::kMostSeats)
      all.cpus[all.cpu_count++] = cpu;
  });
  read_list("NUMAGAUGE_ARM_AFTER_MS", [](unsigned long delay) {
    all.next_touch = true;
    all.arm_after = static_cast<double>(delay) / 1000;
  });
  read_list("NUMAGAUGE_SERIAL_LIMIT", [](unsigned long bytes) { all.serial_limit = bytes; });
  read_list("NUMAGAUGE_OTHER_NODES", [](unsigned long node) {
    if (node < 1024) all.other_nodes[node / 64] |= 1UL << (node % 64);
  });
  read_list("NUMAGAUGE_PID",
            [](unsigned long pid) { all.is_first_process = static_cast<pid_t>(pid) == getpid(); });
  known = true;
  return all;
}

void pause_for(double seconds) {
  const auto nanoseconds = static_cast<long>(seconds * 1e9);
  const timespec length{nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000};
  call(SYS_nanosleep, &length, nullptr);
}

}  // namespace numagauge::preload
