// The few figures by which a machine is known.
#pragma once

#include <vector>

#include "results/health/health.hpp"
#include "results/health/survey.hpp"

namespace numagauge::diagnosis {

// The keys that other code reads.
inline constexpr const char* kLocalLatency = "local_latency";
inline constexpr const char* kSameSocketLatency = "same_socket_latency";
inline constexpr const char* kNodeBandwidth = "node_bandwidth";
inline constexpr const char* kMachineBandwidth = "machine_bandwidth";
inline constexpr const char* kLoadedLatency = "loaded_latency";

// "16 channels of DDR5-4800, by EDAC"
std::string describe_channels(const MemoryRecord& memory);
// Only those that the run has the cases for.
std::vector<MachineFigure> headline_figures(const Survey& survey);

}  // namespace numagauge::diagnosis
