#include "harness/run/markers.hpp"

#include <unistd.h>

#include <cstdlib>
#include <map>

#include "base/checksum.hpp"
#include "base/files.hpp"

#ifdef NUMAGAUGE_LIKWID_MARKERS
#include <likwid.h>
#endif

namespace numagauge {
namespace {

#ifdef NUMAGAUGE_LIKWID_MARKERS
// Returns the process that may mark regions, or 0 where the run is not under likwid-perfctr.
pid_t start_likwid() {
  if (!environment("LIKWID_FILEPATH")) return 0;
  likwid_markerInit();
  // Left to likwid, this second of calibration would fall into the first region.
  timer_init();
  std::atexit(likwid_markerClose);
  return getpid();
}

// likwid keeps a region's counts by CPU, so the first thread on each CPU speaks for it.
void call_on_each_cpu(Team& team, int (*call)(const char*), const std::string& region) {
  std::map<int, int> first_thread;
  for (int thread = 0; thread < team.size(); ++thread)
    first_thread.try_emplace(team.seats()[thread].cpu, thread);
  team.run([&](int thread) {
    if (first_thread.at(team.seats()[thread].cpu) == thread) call(region.c_str());
  });
}

void mark(Team& team, const std::string& name, bool start) {
  static const pid_t owner = start_likwid();
  if (owner != getpid()) return;
  const std::string region = marker_name(name);
  if (start) {
    // A thread's first use of a region is slow, and the others' regions would count the wait.
    call_on_each_cpu(team, likwid_markerRegisterRegion, region);
    call_on_each_cpu(team, likwid_markerStartRegion, region);
  } else {
    call_on_each_cpu(team, likwid_markerStopRegion, region);
  }
}
#else
void mark(Team& /*team*/, const std::string& /*name*/, bool /*start*/) {}
#endif

}  // namespace

std::string marker_name(const std::string& name) {
  constexpr std::size_t kLongest = 90;
  std::string region = name;
  for (char& letter : region) {
    if (std::isalnum(static_cast<unsigned char>(letter)) == 0 && letter != '=') letter = '_';
  }
  if (region.size() <= kLongest) return region;
  return fmt::format("{}_{:08x}", region.substr(0, kLongest - 9),
                     checksum(name.data(), name.size()) >> 32);
}

void start_marker_region(Team& team, const std::string& name) { mark(team, name, true); }
void stop_marker_region(Team& team, const std::string& name) { mark(team, name, false); }

}  // namespace numagauge
