// The placements that a whole, unchanged program can be given.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "topology/mapping.hpp"

namespace numagauge {

// The one placement that is the preloaded library's own, and no policy of the registry.
inline const std::string kAutoNextTouch = "auto-next-touch";

// Their names, from the simplest to the most involved.
std::vector<std::string> program_placements();
// Throws InputError unless `placement` is one of those names, with banks where it takes any. The
// functions below expect a placement that has passed.
void check_placement(const std::string& placement, const Mapping& mapping);

// Its place in program_placements(), counted from 1.
int placement_effort(const std::string& placement);
// The nodes that it confines the pages to. None means wherever they are first touched.
std::vector<int> placement_nodes(const std::string& placement, const Mapping& mapping);
// Why the kernel will not move pages as the placement expects, if it will not.
std::optional<std::string> mover_refusal(const std::string& placement, const Mapping& mapping);
// Why the program at `path` cannot run under it on this machine, if it cannot.
std::optional<std::string> placement_obstacle(const std::string& placement, const Mapping& mapping,
                                              const std::string& path);
// Whether it relies on the kernel's NUMA balancing.
bool uses_balancer(const std::string& placement);

// Gives this process, and so the program that replaces it, the placement's memory policy. Throws
// InputError if the kernel refuses it.
void set_memory_policy(const std::string& placement, const Mapping& mapping);

}  // namespace numagauge
