// The Hungarian method, which is exact and takes cubic time.
//
// Every row and column has a price, and no pair costs less than the sum of its two prices. The
// pairs made so far cost exactly that sum, which proves them the cheapest. Rows join one by one:
// a new row takes a column, whose row takes another, and so on until a free column is reached.
#include "topology/assignment.hpp"

#include <limits>

namespace numagauge {
namespace {

class Hungarian {
 public:
  explicit Hungarian(const std::vector<std::vector<double>>& cost)
      : cost_(cost), row_price_(size()), column_price_(size() + 1), row_of_(size() + 1, kNone) {}

  std::vector<std::size_t> solve() {
    for (std::size_t row = 0; row < size(); ++row) add_row(row);
    return {row_of_.begin(), row_of_.end() - 1};
  }

 private:
  static constexpr std::size_t kNone = std::numeric_limits<std::size_t>::max();

  std::size_t size() const { return cost_.size(); }
  // A new row waits in this extra column, where its path begins.
  std::size_t entry_column() const { return size(); }

  void add_row(std::size_t row) {
    slack_.assign(size(), std::numeric_limits<double>::infinity());
    came_from_.assign(size(), kNone);
    reached_.assign(size() + 1, false);
    row_of_[entry_column()] = row;

    std::size_t column = entry_column();
    while (row_of_[column] != kNone) {
      reached_[column] = true;
      column = extend_paths_from(column);
      shift_prices(slack_[column]);
    }
    // Each row on the path moves on by one column.
    while (column != entry_column()) {
      row_of_[column] = row_of_[came_from_[column]];
      column = came_from_[column];
    }
  }

  // Offers the row of this column to all unreached columns, and returns the cheapest of those.
  std::size_t extend_paths_from(std::size_t column) {
    const std::size_t row = row_of_[column];
    std::size_t cheapest = kNone;
    for (std::size_t other = 0; other < size(); ++other) {
      if (reached_[other]) continue;
      const double excess = cost_[row][other] - row_price_[row] - column_price_[other];
      if (excess < slack_[other]) {
        slack_[other] = excess;
        came_from_[other] = column;
      }
      if (cheapest == kNone || slack_[other] < slack_[cheapest]) cheapest = other;
    }
    return cheapest;
  }

  // Brings the unreached columns closer by `step`, and leaves the sums of the reached pairs alone.
  void shift_prices(double step) {
    for (std::size_t column = 0; column <= size(); ++column) {
      if (reached_[column]) {
        row_price_[row_of_[column]] += step;
        column_price_[column] -= step;
      } else {
        slack_[column] -= step;
      }
    }
  }

  const std::vector<std::vector<double>>& cost_;
  std::vector<double> row_price_;
  std::vector<double> column_price_;
  std::vector<std::size_t> row_of_;
  // For each column, while a row is being added: by how much its cheapest path exceeds the prices,
  // the column before it on that path, and whether that path is final.
  std::vector<double> slack_;
  std::vector<std::size_t> came_from_;
  std::vector<bool> reached_;
};

}  // namespace

std::vector<std::size_t> cheapest_assignment(const std::vector<std::vector<double>>& cost) {
  return Hungarian(cost).solve();
}

}  // namespace numagauge
