// Marker regions for runs under `likwid-perfctr -m`. They do nothing unless the build has
// NUMAGAUGE_LIKWID_MARKERS, which links the program to the GPL-licensed likwid library.
#pragma once

#include <string>

#include "placement/work/team.hpp"

namespace numagauge {

void start_marker_region(Team& team, const std::string& name);
void stop_marker_region(Team& team, const std::string& name);
// likwid takes no spaces or commas in a name, and cuts a long one.
std::string marker_name(const std::string& name);

}  // namespace numagauge
