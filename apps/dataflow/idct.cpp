// Even frequencies are symmetric about the middle of a row and odd ones antisymmetric. So each half
// of a row's transform is a 4x4 product, and the outputs are their sums and differences.
#include "apps/dataflow/idct.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace numagauge::dataflow {
namespace {

constexpr int kSide = 8;
constexpr int kHalf = kSide / 2;
using Row = std::array<float, kSide>;

// cos((2x + 1) u pi / 16) for position x and frequency u, at [x][u].
const auto kCosines = [] {
  std::array<std::array<double, kSide>, kSide> table{};
  for (int x = 0; x < kSide; ++x) {
    for (int u = 0; u < kSide; ++u) table[x][u] = std::cos((2 * x + 1) * u * std::numbers::pi / 16);
  }
  return table;
}();

double scale_of(int frequency) { return frequency == 0 ? std::numbers::sqrt2 / 4 : 0.5; }

Row scale(Row row) {
  for (int u = 0; u < kSide; ++u) row[u] *= static_cast<float>(scale_of(u));
  return row;
}

Row even_before_odd(Row row) {
  return {row[0], row[2], row[4], row[6], row[1], row[3], row[5], row[7]};
}

// Transforms the even frequencies for a parity of 0, and the odd ones for 1.
template <int Parity>
Row transform_half(Row row) {
  constexpr int kFirst = Parity * kHalf;
  Row result = row;
  for (int x = 0; x < kHalf; ++x) {
    float sum = 0;
    for (int term = 0; term < kHalf; ++term)
      sum += row[kFirst + term] * static_cast<float>(kCosines[x][2 * term + Parity]);
    result[kFirst + x] = sum;
  }
  return result;
}

Row join_halves(Row row) {
  Row result{};
  for (int x = 0; x < kHalf; ++x) {
    result[x] = row[x] + row[kHalf + x];
    result[kSide - 1 - x] = row[x] - row[kHalf + x];
  }
  return result;
}

template <Row (*Step)(Row)>
void on_each_row(Block& block) {
  for (int y = 0; y < kSide; ++y) {
    Row row{};
    std::copy_n(&block[kSide * y], kSide, row.begin());
    row = Step(row);
    std::copy_n(row.begin(), kSide, &block[kSide * y]);
  }
}

void transpose(Block& block) {
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < y; ++x) std::swap(block[kSide * y + x], block[kSide * x + y]);
  }
}

template <typename Number>
Number round_and_clip(Number value, int limit) {
  return std::clamp<Number>(std::floor(value + Number{0.5}), -limit, limit - 1);
}

void round_samples(Block& block) {
  for (float& value : block) value = round_and_clip(value, kSampleLimit);
}

void pass_on(Block& /*block*/) {}

using Step = void (*)(Block&);
constexpr std::array<Step, kActors> kSteps{pass_on,
                                           on_each_row<scale>,
                                           on_each_row<even_before_odd>,
                                           on_each_row<transform_half<0>>,
                                           on_each_row<transform_half<1>>,
                                           on_each_row<join_halves>,
                                           transpose,
                                           on_each_row<scale>,
                                           on_each_row<even_before_odd>,
                                           on_each_row<transform_half<0>>,
                                           on_each_row<transform_half<1>>,
                                           on_each_row<join_halves>,
                                           transpose,
                                           round_samples,
                                           pass_on};

// Applies the 8x8 matrix `weight(to, from)` to the rows and then to the columns.
template <typename Weight>
Block transform_by_definition(const Block& in, const Weight& weight, int limit) {
  std::array<double, kBlockSamples> rows{};
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x) {
      for (int k = 0; k < kSide; ++k) rows[kSide * y + x] += in[kSide * y + k] * weight(x, k);
    }
  }
  Block out{};
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x) {
      double sum = 0;
      for (int k = 0; k < kSide; ++k) sum += rows[kSide * k + x] * weight(y, k);
      out[kSide * y + x] = static_cast<float>(round_and_clip(sum, limit));
    }
  }
  return out;
}

}  // namespace

void act(int actor, Block& block) { kSteps[actor](block); }

Block reference_idct(const Block& coefficients) {
  const auto weight = [](int x, int u) { return scale_of(u) * kCosines[x][u]; };
  return transform_by_definition(coefficients, weight, kSampleLimit);
}

Block forward_dct(const Block& samples) {
  const auto weight = [](int u, int x) { return scale_of(u) * kCosines[x][u]; };
  return transform_by_definition(samples, weight, kCoefficientLimit);
}

}  // namespace numagauge::dataflow
