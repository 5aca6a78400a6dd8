// The placements that a whole, unchanged program can be given.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "launch/exec/launch.hpp"
#include "launch/exec/process_memory.hpp"

namespace numagauge {

// These are no page policies of the registry, since they exist only for a whole process.
inline const std::string kOneSocket = "one-socket";
inline const std::string kPreferred = "preferred";
inline const std::string kAutoNextTouch = "auto-next-touch";

// Their names, from the simplest to the most involved.
std::vector<std::string> program_placements();
// The one that leaves each page where it is first touched, and only pins the threads.
std::string local_placement();
// Throws InputError unless `placement` is one of those names, with banks or a socket where it takes
// any. The functions below expect a placement that has passed.
void check_placement(const std::string& placement, const Mapping& mapping);

// Its place in program_placements(), counted from 1.
int placement_effort(const std::string& placement);

// The CPUs that a launch may use, in the hardware's order, and where its pages go.
struct Confinement {
  std::vector<int> cpus;
  MemoryPolicy memory;
};
// Throws InputError for an unknown device, or one whose CPUs are not granted.
Confinement confine(const Launch& launch, const Mapping& mapping, int local_rank);
// The nodes that serve these CPUs.
std::vector<int> nodes_near(const std::vector<int>& cpus, const Machine& machine);

// Why the kernel will not move pages as the placement expects, if it will not.
std::optional<std::string> mover_refusal(const std::string& placement, const Mapping& mapping);
// Why this host cannot give any program the launch's pages, if it cannot.
std::optional<std::string> host_obstacle(const Launch& launch, const Mapping& mapping,
                                         const MemoryPolicy& memory);

}  // namespace numagauge
