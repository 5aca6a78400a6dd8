// The thesis's regular application: every pixel is visited, so the work is known in advance.
// A unit of data is a row, and a cluster's part is a band of rows.
#include <array>

#include "apps/blur/staged.hpp"
#include "apps/picture.hpp"

namespace numagauge::blur {
namespace {

// The channels are the value's remainder by 4, plus one.
enum class Pixel { grey8, grey_alpha8, rgb8, rgba8, grey16, grey_alpha16, rgb16, rgba16 };
const Axis<Pixel> kPixel = choice_axis("pixel", "the generated image's pixels",
                                       Names<Pixel>{"pixel",
                                                    {"grey8", "grey-alpha8", "rgb8", "rgba8",
                                                     "grey16", "grey-alpha16", "rgb16", "rgba16"}});
const Axis<Kernel> kKernel =
    choice_axis("kernel", "9 loads a pixel, 3 loads, or vectors", kKernelNames);
const Axis<Bytes> kTile =
    bytes_axis("tile", "a staged tile with its halo (a quarter of the scratchpad)", 256, 16 * kMiB);

ImageShape pixel_shape(Pixel pixel) {
  const auto index = static_cast<std::size_t>(pixel);
  return {1, 1, index % 4 + 1, index / 4 + 1};
}

ImageProblem::RowMaker serial_blur(const std::shared_ptr<const Picture>& picture) {
  // The rows are asked for in order, so two of the three are already there.
  return [picture, rows = std::array<std::vector<std::byte>, 3>{}](std::size_t y,
                                                                   std::byte* out) mutable {
    const ImageShape& shape = picture->shape();
    std::rotate(rows.begin(), rows.begin() + 1, rows.end());
    for (std::size_t slot = y == 0 ? 0 : 2; slot < 3; ++slot) {
      rows[slot].resize(shape.row_bytes());
      picture->copy_row(std::clamp<std::size_t>(y + slot, 1, shape.height) - 1, rows[slot].data());
    }
    reference_row(shape, rows[0].data(), rows[1].data(), rows[2].data(), out);
  };
}

class BlurPasses : public ImagePasses {
 public:
  BlurPasses(const Stage& stage, const ImageProblem& problem, Bytes stride, const Point& point)
      : ImagePasses(stage, problem), kernel_(point[kKernel]) {
    if (const auto mode = channel_mode(point))
      staged_.emplace(stage, shape(), stride, kernel_, *mode, point[kTile]);
  }

  void pass() override {
    stage().scheduler.for_each([this](const Worker& worker, Units rows) {
      staged_ ? staged_->run(worker, rows) : direct(worker, rows);
    });
  }

 private:
  void direct(const Worker& worker, Units rows) const {
    constexpr std::size_t kBatch = 64;
    std::array<const std::byte*, kBatch + 2> in{};
    std::array<std::byte*, kBatch> out{};
    const Data& data = stage().data;
    for (std::size_t first = rows.begin; first < rows.end; first += kBatch) {
      const std::size_t count = std::min(kBatch, rows.end - first);
      for (std::size_t row = 0; row < count + 2; ++row)
        in[row] = data.unit(kInput, std::clamp<std::size_t>(first + row, 1, shape().height) - 1,
                            worker.cluster);
      for (std::size_t row = 0; row < count; ++row)
        out[row] = data.unit(kOutput, first + row, worker.cluster);
      run_kernel(kernel_,
                 {std::span(in).first(count + 2), std::span(out).first(count), shape().width,
                  shape().channels, shape().sample_bytes, true, true, !stage().cache_resident});
    }
  }

  Kernel kernel_;
  std::optional<StagedBlur> staged_;
};

Workload workload_of(const std::shared_ptr<ImageProblem>& problem, const Picture& picture,
                     const Point& point, const Mapping& mapping, const Seating& seats) {
  const auto samples = static_cast<double>(picture.shape().row_samples() * picture.shape().height);

  return {.data = {Partition::even(picture.shape().height, seats),
                   {picture.as_input(), {"output", picture.stride()}}},
          .least_grain = 16,  // an item reads two rows more than it writes
          .prepare = [problem] { problem->prepare(); },
          .start =
              [problem, point, stride = picture.stride()](const Stage& stage) {
                return std::make_unique<BlurPasses>(stage, *problem, stride, point);
              },
          .bytes_per_pass = 2 * picture.shape().bytes(),
          .serial_seconds = samples * (point[kKernel] == Kernel::simd ? 0.15e-9 : 1.5e-9),
          .prepare_seconds = samples * 0.5e-9,
          .all_seats = Channels::all_seats(mapping, seats,
                                           channel_mode(point).value_or(ChannelMode::inline_copy))};
}

void plan_blur(Request& request, Plan& plan) {
  ApplicationPlanner planner(request, plan, WorkKind::known);
  const auto output = std::make_shared<PictureOutput>(request);

  const auto add = [&](const Point& start, const std::shared_ptr<const Picture>& picture,
                       bool default_sized) {
    const auto problem =
        std::make_shared<ImageProblem>(picture->shape(), output, serial_blur(picture));
    const Sweep sweep =
        over_fetch(Sweep(start).over(kKernel, request.values(kKernel, {Kernel::simd})), request,
                   request.given(kTile))
            .over_each(kTile, [&](const Point& point) {
              return point.has(kChannel)
                         ? request.values(kTile, {request.mapping.layout().scratchpad / 4})
                         : std::vector<Bytes>{};
            });
    planner.add(sweep, default_sized, [&](const Point& point, const Seating& seats) {
      return workload_of(problem, *picture, point, request.mapping, seats);
    });
  };

  std::vector<PictureChoice> choices;
  for (const Pixel pixel : request.given(kImageInput) && !request.given(kImageSize)
                               ? std::vector{Pixel::grey8}
                               : request.values(kPixel, {Pixel::grey8})) {
    choices.push_back({.pixel = pixel_shape(pixel), .start = Point().with(kPixel, pixel)});
  }
  for_each_picture(request, plan, planner, choices, add);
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
