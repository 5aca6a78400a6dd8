#include "base/table.hpp"

#include "base/testing.hpp"

namespace numagauge {
namespace {

TEST(Table, LabelsAlignLeftAndFiguresRight) {
  const Table table{{"case", "ns"}, {{"a", "117"}, {"longer"}}};
  EXPECT_EQ(table.text(), "  case     ns\n  a       117\n  longer\n");
}

TEST(Table, ColumnsBeyondThePageGoOnBelowWithTheirLabels) {
  const Table table{{"to", "0", "1", "2"}, {{"a", "10", "20", "30"}}};
  EXPECT_EQ(table.text(12), "  to   0   1\n  a   10  20\n\n  to   2\n  a   30\n");
}

}  // namespace
}  // namespace numagauge
