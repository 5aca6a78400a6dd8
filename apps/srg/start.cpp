#include "apps/srg/start.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "base/error.hpp"
#include "base/random.hpp"
#include "results/analysis/statistics.hpp"

namespace numagauge::srg {
namespace {

// So many voxels show a scan's distribution well, and are read in a moment.
constexpr std::size_t kMostSampledVoxels = 100'000;

Triple voxel_at(const Scan& scan, std::size_t index) {
  const Triple& size = scan.shape().size;
  const std::size_t row = index / size[kX];
  return {index % size[kX], row % size[kY], row / size[kY]};
}

double value_at(const Scan& scan, const Triple& at, Criterion criterion) {
  return scan.scaled(scan.measure(at, criterion), criterion);
}

std::vector<Triple> sampled_voxels(const Scan& scan) {
  const std::size_t voxels = scan.shape().voxels();
  const bool takes_all = voxels <= kMostSampledVoxels;
  std::vector<Triple> sampled;
  for (std::size_t draw = 0; draw < std::min(voxels, kMostSampledVoxels); ++draw)
    sampled.push_back(voxel_at(scan, takes_all ? draw : mix(draw) % voxels));
  return sampled;
}

// Rounds outwards to four digits, so that the range that is printed is the one that was used.
Range rounded_outwards(const Range& range) {
  constexpr double kSmallestRoundable = 1e-300;
  const double magnitude = std::max(std::abs(range.low), std::abs(range.high));
  if (magnitude < kSmallestRoundable) return range;
  const double step = std::pow(10, std::floor(std::log10(magnitude)) - 3);
  // The way through text removes the rounding error of the product.
  const auto as_printed = [&](double steps) {
    return to_number(fmt::format("{:.6g}", steps * step)).value_or(0);
  };
  return {std::min(range.low, as_printed(std::floor(range.low / step))),
          std::max(range.high, as_printed(std::ceil(range.high / step)))};
}

// A quarter of the values' spread, outliers aside, around the seed's value.
Range range_around(double centre, const std::vector<double>& values) {
  constexpr double kOutliers = 0.02;
  const double spread = quantile(values, 1 - kOutliers) - quantile(values, kOutliers);
  return {centre - spread / 8, centre + spread / 8};
}

// The values above the mean are taken for tissue, and the rest for background.
Range brighter_tissue(std::vector<double> values) {
  // Leaving out less would join the tissues of a head into one region.
  constexpr double kDarkerShare = 0.4;
  const double brightest = *std::max_element(values.begin(), values.end());
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  // Rounding can lift the mean of equal values above them.
  const double mean = std::min(brightest, sum / static_cast<double>(values.size()));
  std::erase_if(values, [&](double value) { return value < mean; });
  return {quantile(values, kDarkerShare), brightest};
}

Range choose_range(const Scan& scan, const std::optional<Triple>& seed, Criterion criterion) {
  std::vector<double> values;
  for (const Triple& at : sampled_voxels(scan)) {
    const double value = value_at(scan, at, criterion);
    if (std::isfinite(value)) values.push_back(value);
  }
  if (values.empty()) {
    throw InputError(
        "the volume holds hardly a finite value; give --seed and --range, or another volume");
  }
  const double seed_value = seed ? value_at(scan, *seed, criterion) : NAN;
  if (std::isfinite(seed_value)) return rounded_outwards(range_around(seed_value, values));
  return rounded_outwards(brighter_tissue(std::move(values)));
}

class SeedChooser {
 public:
  SeedChooser(const Scan& scan, const Range& range, Criterion criterion)
      : scan_(scan), range_(range), criterion_(criterion) {}

  // A voxel among like ones comes first, since a lone one would make a region of one. Of those, it
  // takes the nearest to the centre.
  Triple choose() const {
    std::vector<std::tuple<int, double, Triple>> candidates;
    for (const Triple& at : sampled_voxels(scan_)) {
      if (fits(at)) candidates.emplace_back(unfit_neighbours(at), squared_distance(at), at);
    }
    if (!candidates.empty())
      return std::get<Triple>(*std::min_element(candidates.begin(), candidates.end()));
    for (std::size_t index = 0; index < scan_.shape().voxels(); ++index) {
      const Triple at = voxel_at(scan_, index);
      if (fits(at)) return at;
    }
    throw InputError(
        "no voxel's value is in the range {}:{}; leave --range out to see a sensible one",
        range_.low, range_.high);
  }

 private:
  bool fits(const Triple& at) const { return range_.holds(value_at(scan_, at, criterion_)); }

  int unfit_neighbours(const Triple& at) const {
    int unfit = 0;
    for (const std::size_t axis : kAxes) {
      for (const int step : {-2, -1, 1, 2}) {
        Triple neighbour = at;
        neighbour[axis] += step;  // below zero, it wraps round to a large index
        const bool inside = neighbour[axis] < scan_.shape().size[axis];
        if (!inside || !fits(neighbour)) ++unfit;
      }
    }
    return unfit;
  }

  // From the centre, with each axis as one unit long.
  double squared_distance(const Triple& at) const {
    double sum = 0;
    for (const std::size_t axis : kAxes) {
      const auto size = static_cast<double>(scan_.shape().size[axis]);
      sum += std::pow(static_cast<double>(at[axis]) / size - 0.5, 2);
    }
    return sum;
  }

  const Scan& scan_;
  Range range_;
  Criterion criterion_;
};

void check_is_inside(const Triple& seed, const Triple& size) {
  if (seed[kX] < size[kX] && seed[kY] < size[kY] && seed[kZ] < size[kZ]) return;
  throw InputError("the seed {} is outside the {} volume; indices count from 0, up to {},{},{}",
                   fmt::join(seed, ","), fmt::join(size, "x"), size[kX] - 1, size[kY] - 1,
                   size[kZ] - 1);
}

}  // namespace

Start choose_start(const Scan& scan, std::optional<Triple> seed, std::optional<Range> range,
                   Criterion criterion) {
  if (seed) check_is_inside(*seed, scan.shape().size);
  if (!range) range = scan.is_generated() ? Scan::kBodyRange : choose_range(scan, seed, criterion);
  if (!seed)
    seed = scan.is_generated() ? scan.body_seed() : SeedChooser(scan, *range, criterion).choose();
  const double value = value_at(scan, *seed, criterion);
  if (!range->holds(value)) {
    throw InputError(
        "the seed {} has the {} {:.9g}, which is outside the range {}:{}; move the seed or widen "
        "the range",
        fmt::join(*seed, ","), criterion == Criterion::mean ? "3x3x3 mean" : "value", value,
        range->low, range->high);
  }
  return {*seed, *range};
}

}  // namespace numagauge::srg
