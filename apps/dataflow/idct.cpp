#include "apps/dataflow/idct.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace numagauge::dataflow {
namespace {

// cos((2x + 1) u pi / 16), at [x][u].
const auto kCosines = [] {
  std::array<std::array<double, 8>, 8> table{};
  for (int x = 0; x < 8; ++x) {
    for (int u = 0; u < 8; ++u) table[x][u] = std::cos((2 * x + 1) * u * std::numbers::pi / 16);
  }
  return table;
}();

double scale_of(int u) { return u == 0 ? std::numbers::sqrt2 / 4 : 0.5; }

// Even frequencies are symmetric about the middle and odd ones antisymmetric, so each half is a
// 4x4 product, and the outputs are their sums and differences.
void step_of_row(int step, float* row) {
  std::array<float, 8> in{};
  std::copy_n(row, 8, in.begin());
  for (int k = 0; k < 8; ++k) {
    if (step == 0) row[k] = in[k] * static_cast<float>(scale_of(k));
    if (step == 1) row[k] = in[k % 4 * 2 + k / 4];
    if (step == 2 + k / 4) {
      row[k] = 0;
      for (int term = 0; term < 4; ++term)
        row[k] += in[k / 4 * 4 + term] * static_cast<float>(kCosines[k % 4][2 * term + k / 4]);
    }
    if (step == 4) row[k] = k < 4 ? in[k] + in[k + 4] : in[7 - k] - in[11 - k];
  }
}

Block transform(const Block& in, bool inverse, double limit) {
  const auto weight = [&](int to, int from) {
    return inverse ? scale_of(from) * kCosines[to][from] : scale_of(to) * kCosines[from][to];
  };
  std::array<double, 64> rows{};
  for (int at = 0; at < 64; ++at) {
    for (int k = 0; k < 8; ++k) rows[at] += in[at / 8 * 8 + k] * weight(at % 8, k);
  }
  Block out{};
  for (int at = 0; at < 64; ++at) {
    double sum = 0;
    for (int k = 0; k < 8; ++k) sum += rows[8 * k + at % 8] * weight(at / 8, k);
    out[at] = static_cast<float>(std::clamp(std::floor(sum + 0.5), -limit, limit - 1));
  }
  return out;
}

}  // namespace

void act(int actor, Block& block) {
  if (actor == 6 || actor == 12) {
    for (int y = 0; y < 8; ++y) {
      for (int x = 0; x < y; ++x) std::swap(block[8 * y + x], block[8 * x + y]);
    }
  } else if (actor == 13) {
    for (float& value : block) value = std::clamp(std::floor(value + 0.5F), -256.0F, 255.0F);
  } else if (actor > 0 && actor < 12) {
    for (int y = 0; y < 8; ++y) step_of_row((actor - 1) % 6, &block[8 * y]);
  }
}

Block reference_idct(const Block& coefficients) { return transform(coefficients, true, 256); }
Block forward_dct(const Block& samples) { return transform(samples, false, 2048); }

}  // namespace numagauge::dataflow
