#include "launch/exec/launch.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <numa.h>
#include <numaif.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "base/files.hpp"
#include "launch/exec/program.hpp"
#include "placement/pages/kernel.hpp"
#include "placement/placement.hpp"

namespace numagauge {
namespace {

constexpr std::string_view kNextTouch = "auto-next-touch";

BankShares banks_of(const std::string& placement, const Mapping& mapping) {
  return placement == kNextTouch
             ? BankShares{}
             : Placement::parse(placement, mapping, WorkKind::known).pages.banks(0);
}

// Any policy but the default also opts out of balancing.
void set_memory_policy(const std::string& placement, const Mapping& mapping) {
  if (placement_refusal()) return;
  const std::unique_ptr<bitmask, decltype(&numa_bitmask_free)> nodes(numa_allocate_nodemask(),
                                                                     numa_bitmask_free);
  const BankShares banks = banks_of(placement, mapping);
  for (const BankShare& share : banks)
    numa_bitmask_setbit(nodes.get(), mapping.node_of_bank(share.bank));
  int mode = placement.starts_with("one-bank") ? MPOL_BIND : MPOL_INTERLEAVE;
  if (banks.empty()) mode = placement == "autonuma" ? MPOL_DEFAULT : MPOL_LOCAL;
  if (set_mempolicy(mode, nodes->maskp, nodes->size + 1) != 0)
    throw InputError("cannot set the memory policy: {}; see 'numagauge doctor'", errno_text());
}

void set(const char* name, const std::string& value) { setenv(name, value.c_str(), 1); }

// The loader splits its list at spaces and colons, so such a path goes by a descriptor.
void preload(const std::string& library) {
  const bool awkward = library.find_first_of(" :") != std::string::npos;
  constexpr int kOutOfTheWay = 900;
  const std::string name =
      awkward ? fmt::format(
                    "/proc/{}/fd/{}", getpid(),
                    fcntl(Descriptor(open(library.c_str(), O_RDONLY)).get(), F_DUPFD, kOutOfTheWay))
              : library;
  const auto others = environment("LD_PRELOAD");
  set("LD_PRELOAD", others ? *others + ":" + name : name);
}

void describe_threads(const Launch& launch, const Mapping& mapping,
                      const std::function<void(const std::string&)>& warn) {
  for (const char* name : {"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"}) {
    if (environment(name))
      warn(fmt::format(
          "{} is left out of the program's environment, since the mapping pins its threads", name));
    unsetenv(name);
  }
  const Seating seats = launch.threads ? mapping.seat(*launch.threads, launch.binding)
                                       : mapping.seat_order(launch.binding);
  set("NUMAGAUGE_CPUS", fmt::format("{}", fmt::join(cpus_of(seats), ",")));
}

void describe_next_touch(const Launch& launch, const Mapping& mapping,
                         const std::function<void(const std::string&)>& warn) {
  set("NUMAGAUGE_ARM_AFTER_MS", fmt::format("{:.0f}", std::ceil(launch.arm_after * 1000)));
  set("NUMAGAUGE_PID", std::to_string(getpid()));
  if (launch.serial_limit == 0) return;
  std::vector<int> others = mapping.near_nodes();
  std::erase(others, mapping.node_of_cluster(0));
  if (others.empty()) {
    warn("--serial-limit has no effect, since there is no second node to take the rest");
    return;
  }
  set("NUMAGAUGE_SERIAL_LIMIT", std::to_string(launch.serial_limit));
  set("NUMAGAUGE_OTHER_NODES", fmt::format("{}", fmt::join(others, ",")));
}

}  // namespace

void check_placement(const std::string& placement, const Mapping& mapping) {
  const std::string base =
      placement.starts_with(kNextTouch) ? placement : placement.substr(0, placement.find(':'));
  if (std::count(kProgramPlacements.begin(), kProgramPlacements.end(), base) == 0) {
    throw InputError("{}", unknown_name("placement for a program", base, kProgramPlacements));
  }
  const BankShares banks = banks_of(placement, mapping);
  if (placement.find('+') != std::string::npos ||
      std::any_of(banks.begin(), banks.end(),
                  [](const BankShare& share) { return share.weight != 1; })) {
    throw InputError(
        "a whole process takes no weights or schedule; leave them out, or use numagauge::Placer in "
        "the program");
  }
}

std::optional<std::string> launch_obstacle(const std::string& placement, const std::string& path) {
  if (placement_refusal() && !sole_node()) return placement_refusal();
  if (placement == "autonuma" && !sole_node()) return balancer_refusal();
  if (placement == kNextTouch) return next_touch_obstacle(path);
  // Pinning is all that first-touch does; the others still place the pages.
  return placement == "first-touch" ? preload_obstacle(path) : std::nullopt;
}

void become(const Launch& launch, const Mapping& mapping, const std::string& path,
            std::vector<std::string> program, const std::function<void(const std::string&)>& warn) {
  if (const auto obstacle = launch_obstacle(launch.placement, path))
    throw InputError("cannot run {} under {}: {}", program.front(), launch.placement, *obstacle);
  for (const char* inherited : {"NUMAGAUGE_ARM_AFTER_MS", "NUMAGAUGE_SERIAL_LIMIT"})
    unsetenv(inherited);
  if (launch.threads) set("OMP_NUM_THREADS", std::to_string(*launch.threads));
  if (launch.placement == "autonuma" && sole_node())
    warn("on one node the kernel's balancer has nothing to move");
  if (const auto obstacle = preload_obstacle(path)) {
    warn(fmt::format("{}'s pages are placed, but its threads are not pinned: {}", program.front(),
                     obstacle->substr(0, obstacle->find(';'))));
  } else {
    const auto library = installed_file("libexec/numagauge/libnumagauge-preload.so");
    if (!library)
      throw InputError(
          "libexec/numagauge is not beside the program; install all of numagauge, not its binary "
          "alone");
    describe_threads(launch, mapping, warn);
    if (launch.placement == kNextTouch) describe_next_touch(launch, mapping, warn);
    preload(*library);
  }
  set_memory_policy(launch.placement, mapping);
  std::vector<char*> words;
  for (std::string& word : program) words.push_back(word.data());
  words.push_back(nullptr);
  execvp(path.c_str(), words.data());
  throw InputError("cannot run {}: {}; check that it is a program for this machine", path,
                   errno_text());
}

}  // namespace numagauge
