// The ALMOS paper's ray tracer: uneven work on little memory, where the schedule matters most.
#include "apps/picture_plan.hpp"
#include "apps/raytrace/passes.hpp"

namespace numagauge::raytrace {
namespace {

const Axis<Size> kSize = size_axis(
    2, "the image: WxH, or its bytes (1024x1024, since rays and not memory are the work)");

// A guess at one core's speed, for the estimates of a dry run.
constexpr double kSecondsPerPixel = 60e-9;

Workload workload_of(const std::shared_ptr<ImageProblem>& problem, const Seating& seats) {
  const ImageShape& image = problem->shape();
  const double seconds = static_cast<double>(image.width * image.height) * kSecondsPerPixel;
  return {.data = {Partition::even(tile_count(image), seats), {{"image", kTileBytes}}},
          .prepare = [=] { problem->prepare(); },
          .start = [=](const Stage& stage) { return start_passes(stage, *problem); },
          .serial_seconds = seconds,
          .prepare_seconds = seconds};
}

void plan_raytrace(Request& request, Plan& plan) {
  ApplicationPlanner planner(request, plan, WorkKind::known);
  auto& shown = planner.section().also;
  shown.insert(shown.end(), {metric::kImbalance, metric::kSteals});
  const auto output = std::make_shared<OutputImage>(request.value(kImageOutput));
  const Size usual{.shape = {1024, 1024}};
  for (const Size& asked : request.values(kSize, {usual})) {
    const Size size = as_rectangle(asked, kPixelBytes);
    const ImageShape image{
        .width = size.shape[0], .height = size.shape[1], .channels = kPixelBytes};
    const auto serial_row = [image](std::size_t y, std::byte* row) {
      render_pixels(image, y, {0, image.width}, row);
    };
    const auto problem = std::make_shared<ImageProblem>(image, output, serial_row);
    planner.add(
        with_only_kernel(Point().with(kSize, size), request), !request.given(kSize),
        [&](const Point& /*point*/, const Seating& seats) { return workload_of(problem, seats); });
  }
}

const Registration kRegistration(
    {.name = "raytrace",
     .summary = "spheres with shadows and reflections: uneven work and little memory",
     .metric = metric::kTime,
     .order = 250,
     .flags = application_flags({&kImageOutput, &kSize, &kOnlyKernel}),
     .plan = plan_raytrace});

}  // namespace
}  // namespace numagauge::raytrace
