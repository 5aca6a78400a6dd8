#include "placement/pages/census.hpp"

#include "base/testing.hpp"

namespace numagauge {
namespace {

TEST(Census, MisplacedAllowsOneRoundOfStripes) {
  EXPECT_EQ(misplaced({{0, 76}, {2, 24}}, {{0, 3}, {2, 1}}, 1), 0);
  EXPECT_EQ(misplaced({{0, 50}, {2, 50}}, {{0, 3}, {2, 1}}, 1), 24);
  EXPECT_EQ(misplaced({{0, 90}, {kNowhere, 10}}, {{0, 1}}, 1), 10);
}

}  // namespace
}  // namespace numagauge
