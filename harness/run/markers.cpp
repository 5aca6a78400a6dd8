#include "harness/run/markers.hpp"

#include <unistd.h>

#include <cstdlib>
#include <set>

#include "base/checksum.hpp"
#include "base/files.hpp"

#ifdef NUMAGAUGE_LIKWID_MARKERS
#include <likwid.h>
#endif

namespace numagauge {
namespace {

#ifdef NUMAGAUGE_LIKWID_MARKERS
// likwid keeps a region's counts by CPU, so one thread on each CPU speaks for it.
void mark(Team& team, const std::string& name, bool start) {
  static const pid_t owner = [] {
    if (!environment("LIKWID_FILEPATH")) return pid_t{0};
    likwid_markerInit();
    // Left to likwid, this second of calibration would fall into the first region.
    timer_init();
    std::atexit(likwid_markerClose);
    return getpid();
  }();
  if (owner != getpid()) return;
  const std::string region = marker_name(name);
  std::set<int> cpus;
  std::vector<bool> speaks;
  for (const Seat& seat : team.seats()) speaks.push_back(cpus.insert(seat.cpu).second);
  // A thread's first use of a region is slow, and the others' regions would count the wait.
  if (start)
    team.run([&](int thread) {
      if (speaks[thread]) likwid_markerRegisterRegion(region.c_str());
    });
  team.run([&](int thread) {
    if (speaks[thread])
      (start ? likwid_markerStartRegion : likwid_markerStopRegion)(region.c_str());
  });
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
