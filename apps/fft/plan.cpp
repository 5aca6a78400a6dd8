// The ALMOS paper's FFT, whose transposes make every cluster read from every bank.
#include <algorithm>
#include <bit>

#include "apps/fft/passes.hpp"
#include "harness/application/application.hpp"

namespace numagauge::fft {
namespace {

constexpr int kLeastPower = 4;
constexpr int kGreatestPower = 44;
constexpr std::size_t kLeastPoints = std::size_t{1} << kLeastPower;
constexpr std::size_t kMostPoints = std::size_t{1} << kGreatestPower;
constexpr Bytes kBytesPerPoint = kArrays * sizeof(Complex);

std::size_t points_within(Bytes bytes) {
  return std::max<std::size_t>(kLeastPoints, std::bit_floor(bytes / kBytesPerPoint));
}

std::size_t parse_points(std::string_view text, const Mapping& /*mapping*/) {
  if (text.starts_with("2^"))
    return std::size_t{1} << parse_integer(text.substr(2), kLeastPower, kGreatestPower);
  const bool has_unit = !to_integer(text);
  if (has_unit) return points_within(parse_size(text));
  const auto points = static_cast<std::size_t>(parse_integer(text, kLeastPoints, kMostPoints));
  if (!std::has_single_bit(points)) {
    throw InputError("{} points are no power of two; the nearest are {} and {}", points,
                     std::bit_floor(points), std::bit_ceil(points));
  }
  return points;
}

const Axis<std::size_t> kSize{{"size",
                               "points, as 1048576 or 2^20; or with a unit, the most bytes for its "
                               "three arrays (memory-sized)",
                               Flag::Form::list, AxisRole::scale},
                              parse_points,
                              [](std::size_t points) { return std::to_string(points); }};

// The least power of two that is memory-sized, where there is room for it.
std::size_t default_points(ApplicationPlanner& planner) {
  constexpr double kReferenceShare = 0.34;  // it is a fourth array beside the three
  return points_within(planner.default_size(kReferenceShare, /*multiple=*/2));
}

#ifdef NUMAGAUGE_FFTW

// An item gathers neighbouring columns: four cache lines of each row where that leaves items to
// steal, and at least one whole line.
std::size_t item_units(const Partition& partition) {
  const std::size_t units = stealable_grain(partition, 4 * kPointsPerLine);
  return std::max(kPointsPerLine, units / kPointsPerLine * kPointsPerLine);
}

// Guesses at one core's speed, for the estimates of a dry run.
constexpr double kSecondsPerPoint = 12e-9;
constexpr double kReferenceSecondsPerPoint = 50e-9;
constexpr double kPlanningSeconds = 0.3;

Workload workload_of(const std::shared_ptr<Problem>& problem, const Seating& seats) {
  const auto fill = [=](std::size_t unit, std::byte* to) {
    problem->fill_input(unit, reinterpret_cast<Complex*>(to));
  };
  const Bytes unit_bytes = problem->unit_points() * sizeof(Complex);
  const Bytes array_bytes = problem->points() * sizeof(Complex);
  const auto points = static_cast<double>(problem->points());
  const ArraySpec input{.name = "input", .unit_bytes = unit_bytes, .read_only = true, .fill = fill};
  const Partition partition = Partition::even(problem->rows(), seats);
  return {.data = {partition, {input, {"output", unit_bytes}, {"work array", unit_bytes}}},
          .least_grain = item_units(partition),
          .prepare = [=] { problem->prepare(); },
          .start = [=](const Stage& stage) { return start_passes(stage, *problem); },
          // Each of the three transposes reads one array and writes another.
          .bytes_per_pass = 6 * array_bytes,
          .serial_seconds = points * kSecondsPerPoint,
          .prepare_seconds = kPlanningSeconds + points * kReferenceSecondsPerPoint,
          .other_bytes = array_bytes};
}

#endif

void plan_fft(Request& request, Plan& plan) {
  ApplicationPlanner planner(request, plan, WorkKind::known);
  std::vector<std::size_t> sizes = request.values(kSize);
  if (sizes.empty()) sizes = {default_points(planner)};
  for (const std::size_t points : sizes) {
    const Sweep sweep = with_only_kernel(Point().with(kSize, points), request);
#ifdef NUMAGAUGE_FFTW
    const auto problem = std::make_shared<Problem>(points);
    planner.add(sweep, !request.given(kSize), [&](const Point& /*point*/, const Seating& seats) {
      return workload_of(problem, seats);
    });
#else
    const Mapping& mapping = request.mapping;
    Case& skipped = plan.add(*sweep.begin(), mapping, mapping.seat_all(), points * kBytesPerPoint);
    skipped.skip = "this numagauge was built without FFTW; install libfftw3-dev and build again";
#endif
  }
}

const Registration kRegistration(
    {.name = "fft",
     .summary = "six-step complex FFT, whose three transposes are all-to-all traffic",
     .metric = metric::kTime,
     .order = 220,
     .flags = application_flags({&kSize, &kOnlyKernel}),
     .plan = plan_fft});

}  // namespace
}  // namespace numagauge::fft
