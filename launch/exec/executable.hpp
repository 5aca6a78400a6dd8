// What a program's file tells of whether a library can be preloaded into it.
#pragma once

#include <optional>
#include <string>

namespace numagauge {

// Why a preloaded library would not see the program's threads, if it would not: the cause, a
// semicolon and the remedy. A script is judged by its interpreter; an unreadable file passes.
std::optional<std::string> preload_obstacle(const std::string& path);
// Whether an OpenMP runtime is linked into the file. That pins its own threads, library or not.
bool has_own_openmp(const std::string& path);
// The same as preload_obstacle, and what else auto-next-touch needs of the machine.
std::optional<std::string> next_touch_obstacle(const std::string& path);

}  // namespace numagauge
