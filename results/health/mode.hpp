// How the firmware divides a socket into nodes, in the words of its setup screen.
#pragma once

#include <optional>
#include <string>

#include "results/health/survey.hpp"

namespace numagauge::diagnosis {

// What an imported run has for a model, unless the user gave one.
inline constexpr const char* kUnnamedProcessor = "unnamed processor";

// MLC seldom says which nodes share a socket. This setting of an imported run says how that is
// known.
inline constexpr const char* kSocketSource = "sockets_known_from";
inline constexpr const char* kSocketsInferred = "the matrices";

// The nodes with CPUs in each socket, or 0 if one node spans all sockets. Gives nothing if the
// sockets differ, or if the run does not show it.
std::optional<int> nodes_per_socket(const Survey& survey);
// "NPS4", "SNC2" or "SNC off", or "2 nodes a socket" for another maker's processor. Empty if the
// run does not show the mode.
std::string mode_name(const Survey& survey);

}  // namespace numagauge::diagnosis
