#include "topology/assignment.hpp"

#include <algorithm>
#include <numeric>

#include "base/random.hpp"
#include "base/testing.hpp"

namespace numagauge {
namespace {

using Costs = std::vector<std::vector<double>>;

double total_cost(const Costs& cost, const std::vector<std::size_t>& row_of) {
  double sum = 0;
  for (std::size_t column = 0; column < cost.size(); ++column) sum += cost[row_of[column]][column];
  return sum;
}

TEST(Assignment, IsAsCheapAsTheBestOfAllPermutations) {
  Random random(1);
  for (int trial = 0; trial < 100; ++trial) {
    const std::size_t size = 1 + random.below(6);
    Costs cost(size, std::vector<double>(size));
    for (auto& row : cost) {
      for (double& value : row) value = static_cast<double>(random.below(9)) - 4;
    }
    std::vector<std::size_t> rows(size);
    std::iota(rows.begin(), rows.end(), 0);
    double least = total_cost(cost, rows);
    while (std::next_permutation(rows.begin(), rows.end())) {
      least = std::min(least, total_cost(cost, rows));
    }
    const std::vector<std::size_t> found = cheapest_assignment(cost);
    ASSERT_THAT(found, testing::UnorderedElementsAreArray(rows));
    EXPECT_EQ(total_cost(cost, found), least);
  }
}

}  // namespace
}  // namespace numagauge
