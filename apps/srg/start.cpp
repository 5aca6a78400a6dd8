// A seed and a range for a user who gives none: the brighter tissue, from near the centre.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "apps/srg/scan.hpp"
#include "base/error.hpp"
#include "base/random.hpp"
#include "results/analysis/statistics.hpp"

namespace numagauge::srg {
namespace {

Triple position(const Scan& scan, std::size_t index) {
  const Triple& size = scan.shape().size;
  return {index % size[0], index / size[0] % size[1], index / size[0] / size[1]};
}

double value_at(const Scan& scan, const Triple& at, Criterion criterion) {
  return scan.scaled(scan.measure(at, criterion), criterion);
}

std::vector<Triple> sample(const Scan& scan) {
  constexpr std::size_t kMost = 100'000;
  const std::size_t voxels = scan.shape().voxels();
  std::vector<Triple> places;
  for (std::size_t draw = 0; draw < std::min(voxels, kMost); ++draw)
    places.push_back(position(scan, voxels <= kMost ? draw : mix(draw) % voxels));
  return places;
}

// Outwards to four digits, so that the range that is printed is the one that was used.
Range rounded(Range range) {
  const double size = std::max(std::abs(range.low), std::abs(range.high));
  if (size < 1e-300) return range;
  const double step = std::pow(10, std::floor(std::log10(size)) - 3);
  const auto tidy = [&](double steps) {
    return to_number(fmt::format("{:.6g}", steps * step)).value_or(0);
  };
  return {std::min(range.low, tidy(std::floor(range.low / step))),
          std::max(range.high, tidy(std::ceil(range.high / step)))};
}

Range choose_range(const Scan& scan, const std::optional<Triple>& seed, Criterion criterion) {
  std::vector<double> values;
  for (const Triple& at : sample(scan)) values.push_back(value_at(scan, at, criterion));
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  if (values.empty())
    throw InputError(
        "the volume holds hardly a finite value; give --seed and --range, or another volume");
  if (const double centre = seed ? value_at(scan, *seed, criterion) : NAN; std::isfinite(centre)) {
    const double reach = (quantile(values, 0.98) - quantile(values, 0.02)) / 8;
    return rounded({centre - reach, centre + reach});
  }
  const double top = *std::max_element(values.begin(), values.end());
  const double mean = std::min(
      top, std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size()));
  std::erase_if(values, [&](double value) { return value < mean; });
  return rounded({quantile(values, 0.4), top});
}

// A voxel among like ones is preferred, since a lone one would make a region of one.
Triple choose_seed(const Scan& scan, const Range& range, Criterion criterion) {
  const auto fits = [&](const Triple& at) { return range.holds(value_at(scan, at, criterion)); };
  const auto cost = [&](const Triple& at) {
    double distance = 0;
    int strangers = 0;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      distance += std::pow(
          static_cast<double>(at[axis]) / static_cast<double>(scan.shape().size[axis]) - 0.5, 2);
      for (const std::size_t step : {std::size_t{1}, SIZE_MAX, std::size_t{2}, SIZE_MAX - 1}) {
        Triple next = at;
        next[axis] += step;
        strangers += next[axis] < scan.shape().size[axis] && fits(next) ? 0 : 1;
      }
    }
    return std::pair(strangers, distance);
  };
  std::vector<std::pair<std::pair<int, double>, Triple>> candidates;
  for (const Triple& at : sample(scan)) {
    if (fits(at)) candidates.emplace_back(cost(at), at);
  }
  if (!candidates.empty()) return std::min_element(candidates.begin(), candidates.end())->second;
  for (std::size_t index = 0; index < scan.shape().voxels(); ++index) {
    if (fits(position(scan, index))) return position(scan, index);
  }
  throw InputError(
      "no voxel's value is in the range {}:{}; leave --range out to see a sensible one", range.low,
      range.high);
}

}  // namespace

Start choose_start(const Scan& scan, std::optional<Triple> seed, std::optional<Range> range,
                   Criterion criterion) {
  const Triple& size = scan.shape().size;
  if (seed && !std::equal(seed->begin(), seed->end(), size.begin(), std::less{})) {
    throw InputError(
        "the seed {},{},{} is outside the {}x{}x{} volume; indices count from 0, up to {},{},{}",
        (*seed)[0], (*seed)[1], (*seed)[2], size[0], size[1], size[2], size[0] - 1, size[1] - 1,
        size[2] - 1);
  }
  if (!range) range = scan.is_generated() ? Scan::kBodyRange : choose_range(scan, seed, criterion);
  if (!seed) seed = scan.is_generated() ? scan.body_seed() : choose_seed(scan, *range, criterion);
  if (const double value = value_at(scan, *seed, criterion); !range->holds(value)) {
    throw InputError(
        "the seed {},{},{} has the {} {:.9g}, which is outside the range {}:{}; move the seed or "
        "widen the range",
        (*seed)[0], (*seed)[1], (*seed)[2], criterion == Criterion::mean ? "3x3x3 mean" : "value",
        value, range->low, range->high);
  }
  return {*seed, *range};
}

}  // namespace numagauge::srg
