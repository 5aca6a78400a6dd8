// A node can have plenty of free memory and yet no free huge page. Unless a range is strictly
// bound, the kernel then takes a huge page from another node. A page's node matters more than its
// size, so these functions move such frames, and the kernel splits those that it cannot keep whole.
// They report no failure: a census tells what came of it.
#pragma once

#include <span>
#include <vector>

#include "placement/pages/buffer.hpp"

namespace numagauge {

// Moves each frame that lies on none of these nodes to the first of them.
void gather_frames(std::span<std::byte> range, const std::vector<int>& nodes);
// If the nodes do not have their shares of the range, moves each frame to where `steer` sent it.
void even_out_frames(std::span<std::byte> range, const NodeWeights& nodes);

}  // namespace numagauge
