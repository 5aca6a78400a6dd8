// The assignment problem: pair rows with columns, one to one, at the least total cost.
#pragma once

#include <cstddef>
#include <vector>

namespace numagauge {

// Gives the row of each column. The matrix must be square, and its costs finite.
std::vector<std::size_t> cheapest_assignment(const std::vector<std::vector<double>>& cost);

}  // namespace numagauge
