// The ALMOS paper's medical noise filter. It is like blur, but each band of rows also reads 35 rows
// of its neighbours.
#include "apps/epfilter/passes.hpp"
#include "apps/picture_plan.hpp"

namespace numagauge::epfilter {
namespace {

// An item that does not follow its thread's last starts by reading 36 rows, which is little beside
// this many.
constexpr std::size_t kPreferredItemRows = 256;

// Guesses at one core's speed, for the estimates of a dry run.
constexpr double kSecondsPerSample = 0.7e-9;
constexpr double kReferenceSecondsPerSample = 40e-9;

Workload workload_of(const std::shared_ptr<const Picture>& picture,
                     const std::shared_ptr<ImageProblem>& problem, const Seating& seats) {
  const ImageShape& shape = picture->shape();
  const auto samples = static_cast<double>(shape.samples());
  const Partition partition = Partition::even(shape.height, seats);
  return {.data = {partition, {picture->as_input(), {"output", picture->stride()}}},
          .least_grain = stealable_grain(partition, kPreferredItemRows),
          .prepare = [=] { problem->prepare(); },
          .start = [=](const Stage& stage) { return start_passes(stage, *picture, *problem); },
          .bytes_per_pass = 2 * shape.bytes(),
          .serial_seconds = samples * kSecondsPerSample,
          .prepare_seconds = samples * kReferenceSecondsPerSample};
}

void plan_epfilter(Request& request, Plan& plan) {
  ApplicationPlanner planner(request, plan, WorkKind::known);
  const auto output = std::make_shared<OutputImage>(request.value(kImageOutput));
  const PictureKind grey16{.channels = 1, .sample_bytes = 2};
  for (const PlannedPicture& input :
       plan_pictures(request, plan, planner, {grey16}, /*arrays=*/2)) {
    const auto problem = std::make_shared<ImageProblem>(input.picture->shape(), output,
                                                        serial_filter(input.picture));
    planner.add(with_only_kernel(input.point, request), input.default_sized,
                [&](const Point& /*point*/, const Seating& seats) {
                  return workload_of(input.picture, problem, seats);
                });
  }
}

const Registration kRegistration({.name = "epfilter",
                                  .summary = "201x35 separable convolution of a 16-bit image",
                                  .metric = metric::kTime,
                                  .order = 230,
                                  .flags = application_flags({&kImageInput, &kImageOutput,
                                                              &kImageSize, &kOnlyKernel}),
                                  .plan = plan_epfilter});

}  // namespace
}  // namespace numagauge::epfilter
