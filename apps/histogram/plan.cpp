// The ALMOS paper's histogram of each channel of an image: an application that only reads.
#include "apps/histogram/passes.hpp"
#include "apps/picture_plan.hpp"

namespace numagauge::histogram {
namespace {

// Each item ends by adding up its tables, which is about a hundredth of counting this much.
constexpr Bytes kLeastItemBytes = 256 * kKiB;

// Guesses at one core's speed, for the estimates of a dry run.
constexpr double kSecondsPerByte = 0.3e-9;
constexpr double kReferenceSecondsPerByte = 1e-9;

Workload workload_of(const std::shared_ptr<Problem>& problem, const Seating& seats) {
  const ImageShape& shape = problem->picture->shape();
  return {.data = {Partition::even(shape.height, seats), {problem->picture->as_input()}},
          .least_grain = divide_up(kLeastItemBytes, shape.row_bytes()),
          .prepare = [=] { problem->prepare(); },
          .start = [=](const Stage& stage) { return start_passes(stage, *problem); },
          .bytes_per_pass = shape.bytes(),
          .serial_seconds = static_cast<double>(shape.bytes()) * kSecondsPerByte,
          .prepare_seconds = static_cast<double>(shape.bytes()) * kReferenceSecondsPerByte};
}

void plan_histogram(Request& request, Plan& plan) {
  ApplicationPlanner planner(request, plan, WorkKind::known);
  const PictureKind rgb8{.channels = 3, .sample_bytes = 1};
  for (const PlannedPicture& input : plan_pictures(request, plan, planner, {rgb8}, /*arrays=*/1)) {
    const auto problem = std::make_shared<Problem>(Problem{input.picture});
    planner.add(
        with_only_kernel(input.point, request), input.default_sized,
        [&](const Point& /*point*/, const Seating& seats) { return workload_of(problem, seats); });
  }
}

const Registration kRegistration(
    {.name = "histogram",
     .summary = "histogram of an RGB image: it only reads, and merges its counts by cluster",
     .metric = metric::kTime,
     .order = 240,
     .flags = application_flags({&kImageInput, &kImageSize, &kOnlyKernel}),
     .plan = plan_histogram});

}  // namespace
}  // namespace numagauge::histogram
