// The memory policies that we leave on a program's own memory.
//
// A policy belongs to the addresses, so it outlives `free` whenever the allocator keeps them. A
// binding or an interleave would then steer unrelated data, and a binding to a full node would get
// the program killed. So pages are moved one by one, and none of these policies names a node for
// them. All ranges are whole pages, and no failure is reported.
#pragma once

#include <cstddef>
#include <span>

namespace numagauge {

// Keeps the kernel's balancer away. New pages go where they would have gone anyway.
void keep_in_place(std::span<std::byte> range);
void forget_policy(std::span<std::byte> range);

// Like `keep_in_place`, through a policy that nobody else has a use for. It ends with the mapping,
// and so tells the marked memory from whatever is mapped at its addresses later.
bool mark_range(std::span<std::byte> range);
// Safe in a signal handler.
bool is_marked(const std::byte* address);

}  // namespace numagauge
