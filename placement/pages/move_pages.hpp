// Further forms of move_to_node, which report no failure either. Safe in a signal handler.
#pragma once

#include <cstddef>
#include <span>

namespace numagauge {

// Each run is whole pages.
using Runs = std::span<const std::span<std::byte>>;

// Many short runs take no more system calls than one long run.
std::size_t move_runs_to_node(Runs runs, int node);
// Takes more system calls, and little stack.
void move_on_small_stack(std::span<std::byte> range, int node);

}  // namespace numagauge
