// What a program's file tells of whether a library can be preloaded into it.
#pragma once

#include <optional>
#include <string>

namespace numagauge {

// Why a preloaded library would not see the program's threads, if it would not: the cause, a
// semicolon and the remedy. A script is judged by its interpreter; an unreadable file passes.
std::optional<std::string> preload_obstacle(const std::string& path);
// The same, and what else auto-next-touch needs of the machine.
std::optional<std::string> next_touch_obstacle(const std::string& path);

}  // namespace numagauge
