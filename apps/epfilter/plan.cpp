// The ALMOS paper's medical noise filter: like blur, but each band reads 35 rows of its
// neighbours'.
#include "apps/epfilter/filter.hpp"
#include "apps/picture.hpp"

namespace numagauge::epfilter {
namespace {

std::size_t clamped(std::ptrdiff_t at, std::size_t size) {
  return std::clamp<std::ptrdiff_t>(at, 0, static_cast<std::ptrdiff_t>(size) - 1);
}

// Direct convolution: every tap, down and then across.
template <typename Sample>
void reference_row(const Picture& picture, std::size_t y, std::byte* out) {
  const ImageShape& shape = picture.shape();
  const std::size_t samples = shape.row_samples();
  const std::size_t margin = kAcross * shape.channels;
  std::vector<Sample> row(samples);
  std::vector<std::uint32_t> down(samples + 2 * margin);
  for (std::ptrdiff_t offset = -kDown; offset <= kDown; ++offset) {
    picture.copy_row(clamped(static_cast<std::ptrdiff_t>(y) + offset, shape.height),
                     reinterpret_cast<std::byte*>(row.data()));
    const auto weight = static_cast<std::uint16_t>(kDown + 1 - std::abs(offset));
    for (std::size_t x = 0; x < samples; ++x) down[margin + x] += weight * row[x];
  }
  for (std::size_t x = 0; x < margin; ++x) {
    down[x] = down[margin + x % shape.channels];
    down[margin + samples + x] = down[margin + samples - shape.channels + x % shape.channels];
  }
  std::vector<std::uint32_t> sums(samples, kWeight / 2);
  for (std::size_t tap = 0; tap <= 2 * margin; tap += shape.channels) {
    for (std::size_t x = 0; x < samples; ++x) sums[x] += down[tap + x];
  }
  for (std::size_t x = 0; x < samples; ++x)
    reinterpret_cast<Sample*>(out)[x] = static_cast<Sample>(sums[x] / kWeight);
}

class FilterPasses : public ImagePasses {
 public:
  FilterPasses(const Stage& stage, const ImageProblem& problem)
      : ImagePasses(stage, problem), scratch_(stage.team.size()) {}

  void pass() override {
    const Data& data = stage().data;
    stage().scheduler.for_each([&](const Worker& worker, Units which) {
      const Rows rows{[&](std::ptrdiff_t y) {
                        return data.unit(0, clamped(y, shape().height), worker.cluster);
                      },
                      [&](std::size_t y) { return data.unit(1, y, worker.cluster); }};
      filter_simd(shape(), rows, which, scratch_[worker.thread]);
    });
  }

 private:
  std::vector<std::vector<std::uint32_t>> scratch_;
};

void plan_epfilter(Request& request, Plan& plan) {
  ApplicationPlanner planner(request, plan, WorkKind::known);
  const auto output = std::make_shared<PictureOutput>(request);
  const PictureChoice choice{{1, 1, 1, 2}, 2};
  for_each_picture(
      request, plan, planner, {choice},
      [&](const Point& start, const std::shared_ptr<const Picture>& picture, bool default_sized) {
        const ImageShape& shape = picture->shape();
        const auto problem =
            std::make_shared<ImageProblem>(shape, output, [picture](std::size_t y, std::byte* row) {
              (picture->shape().sample_bytes == 1 ? reference_row<std::uint8_t>
                                                  : reference_row<std::uint16_t>)(*picture, y, row);
            });
        const auto samples = static_cast<double>(shape.row_samples() * shape.height);
        planner.add(with_only_kernel(start, request), default_sized,
                    [&](const Point& /*point*/, const Seating& seats) {
                      return Workload{
                          .data = {Partition::even(shape.height, seats),
                                   {picture->as_input(), {"output", picture->stride()}}},
                          .least_grain = 256,  // an item starts by reading 36 rows
                          .prepare = [problem] { problem->prepare(); },
                          .start =
                              [problem](const Stage& stage) {
                                return std::make_unique<FilterPasses>(stage, *problem);
                              },
                          .bytes_per_pass = 2 * shape.bytes(),
                          .serial_seconds = samples * 0.7e-9,
                          .prepare_seconds = samples * 40e-9};
                    });
      });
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
