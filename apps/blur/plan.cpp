// The thesis's regular application: every pixel is visited, so the work is known in advance.
#include "apps/blur/passes.hpp"
#include "apps/blur/staged.hpp"
#include "apps/fetch.hpp"
#include "apps/picture_plan.hpp"

namespace numagauge::blur {
namespace {

struct Pixel {
  std::string name;
  std::size_t channels = 1;
  std::size_t sample_bytes = 1;
};
const std::vector<Pixel> kPixels{{"grey8", 1, 1}, {"grey-alpha8", 2, 1}, {"rgb8", 3, 1},
                                 {"rgba8", 4, 1}, {"grey16", 1, 2},      {"grey-alpha16", 2, 2},
                                 {"rgb16", 3, 2}, {"rgba16", 4, 2}};
constexpr std::size_t kGrey8 = 0;

// A value of this axis is an index into kPixels.
Axis<std::size_t> pixel_axis() {
  Names<std::size_t> names{"pixel", {}};
  for (const Pixel& pixel : kPixels) names.names.push_back(pixel.name);
  return choice_axis("pixel", "the generated image's pixels", names);
}

const Axis<std::size_t> kPixel = pixel_axis();
const Axis<Kernel> kKernel = choice_axis("kernel", "9 loads a pixel, 3 loads, or vectors",
                                         Names<Kernel>{"kernel", {"naive", "optimal", "simd"}});
const Axis<Bytes> kTile =
    bytes_axis("tile", "a staged tile with its halo (a quarter of the scratchpad)", 256, 16 * kMiB);

// An item is whole groups of the kernel's rows. It reads two rows more than it writes, so it is at
// least two groups where that leaves items to steal.
std::size_t item_rows(const Partition& partition) {
  const std::size_t least = stealable_grain(partition, 2 * kRowsAtOnce) / kRowsAtOnce * kRowsAtOnce;
  return std::max(least, round_up(usual_grain(partition), kRowsAtOnce));
}

// Guesses at one core's speed, for the estimates of a dry run.
constexpr double kSimdSecondsPerSample = 0.15e-9;
constexpr double kScalarSecondsPerSample = 1.5e-9;
constexpr double kReferenceSecondsPerSample = 0.5e-9;

std::vector<PictureKind> picture_kinds(Request& request) {
  // A file brings its own pixels. The flag is then left unread, so that it is refused as useless.
  const bool from_file = request.given(kImageInput) && !request.given(kImageSize);
  std::vector<std::size_t> pixels{kGrey8};
  if (!from_file) pixels = request.values(kPixel, pixels);
  std::vector<PictureKind> kinds;
  for (const std::size_t index : pixels) {
    kinds.push_back({.channels = kPixels[index].channels,
                     .sample_bytes = kPixels[index].sample_bytes,
                     .point = Point().with(kPixel, index)});
  }
  return kinds;
}

Sweep methods(const Point& picture, Request& request) {
  const Sweep kernels = Sweep(picture).over(kKernel, request.values(kKernel, {Kernel::simd}));
  const auto tiles_at = [&](const Point& point) -> std::vector<Bytes> {
    if (!staging_at(point)) return {};
    return request.values(kTile, {request.mapping.layout().scratchpad / kTilesPerScratchpad});
  };
  return over_fetch(kernels, request, request.given(kTile)).over_each(kTile, tiles_at);
}

Workload workload_of(const std::shared_ptr<const Picture>& picture,
                     const std::shared_ptr<ImageProblem>& problem, const Point& point,
                     const Mapping& mapping, const Seating& seats) {
  Method method{.kernel = point[kKernel], .staging = staging_at(point)};
  if (method.staging) method.tile = point[kTile];
  const ImageShape& shape = picture->shape();
  const auto samples = static_cast<double>(shape.samples());
  const double seconds_per_sample =
      method.kernel == Kernel::simd ? kSimdSecondsPerSample : kScalarSecondsPerSample;
  const ChannelMode channels = method.staging.value_or(ChannelMode::inline_copy);
  const Partition partition = Partition::even(shape.height, seats);
  return {
      .data = {partition, {picture->as_input(), {"output", picture->stride()}}},
      .least_grain = item_rows(partition),
      .prepare = [=] { problem->prepare(); },
      .start = [=](const Stage& stage) { return start_passes(stage, *picture, *problem, method); },
      .bytes_per_pass = 2 * shape.bytes(),
      .serial_seconds = samples * seconds_per_sample,
      .prepare_seconds = samples * kReferenceSecondsPerSample,
      .all_seats = Channels::all_seats(mapping, seats, channels)};
}

void plan_blur(Request& request, Plan& plan) {
  ApplicationPlanner planner(request, plan, WorkKind::known);
  const auto output = std::make_shared<OutputImage>(request.value(kImageOutput));
  const std::vector<PictureKind> kinds = picture_kinds(request);
  for (const PlannedPicture& input : plan_pictures(request, plan, planner, kinds, /*arrays=*/2)) {
    const auto problem =
        std::make_shared<ImageProblem>(input.picture->shape(), output, serial_blur(input.picture));
    planner.add(methods(input.point, request), input.default_sized,
                [&](const Point& point, const Seating& seats) {
                  return workload_of(input.picture, problem, point, request.mapping, seats);
                });
  }
}

const Registration kRegistration(
    {.name = "blur",
     .summary = "3x3 mean of an image: regular work that streams through memory",
     .metric = metric::kTime,
     .order = 200,
     .flags = application_flags({&kImageInput, &kImageOutput, &kImageSize, &kPixel, &kKernel,
                                 &kFetch, &kChannel, &kTile}),
     .plan = plan_blur});

}  // namespace
}  // namespace numagauge::blur
