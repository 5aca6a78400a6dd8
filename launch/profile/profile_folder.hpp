// Where a profile goes.
#pragma once

#include <optional>
#include <string>

namespace numagauge::profiling {

inline constexpr const char* kProfileFile = "profile.json";

// This process's rank in its whole job, if a launcher has started it.
std::optional<int> world_rank();

// Creates the folder, and returns its path. A rank gets a subfolder of its own. Without a `wanted`
// folder, it is a new one under runs/. Throws InputError if it cannot be written, or has a profile.
std::string create_profile_folder(const std::string& wanted);

}  // namespace numagauge::profiling
