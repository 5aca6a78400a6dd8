// A histogram of each channel: it only reads. Counts are private to a core and merged by cluster.
// Samples of 16 bits are counted by their upper byte.
#include <array>
#include <cstring>

#include "apps/picture.hpp"
#include "base/stop.hpp"
#include "placement/channels/channels.hpp"

namespace numagauge::histogram {
namespace {

using Counts = std::array<std::array<std::uint64_t, 256>, 4>;

// Twelve bytes hold whole pixels of any kind of 8 bits. A table for each position keeps equal
// neighbours from waiting for each other's increment.
constexpr std::size_t kGroup = 12;
struct Tally {
  std::array<std::array<std::uint32_t, 256 + 16>, kGroup>
      by_position;  // padded against 4 KiB aliasing
  Counts own;
  Counts of_cluster;
};

void count_row(const ImageShape& shape, const std::byte* row, Tally& tally) {
  const std::size_t samples = shape.row_samples();
  std::size_t at = 0;
  for (; shape.sample_bytes == 1 && at + kGroup <= samples; at += kGroup) {
    std::array<std::uint32_t, kGroup / 4> words;
    std::memcpy(words.data(), row + at, kGroup);
    for (std::size_t position = 0; position < kGroup; ++position)
      ++tally.by_position[position][(words[position / 4] >> (8 * (position % 4))) & 255];
  }
  for (; at < samples; ++at)
    ++tally.by_position[at % kGroup]
                       [std::to_integer<unsigned>(row[(at + 1) * shape.sample_bytes - 1])];
}

void add_to(Counts& sum, const Counts& more) {
  for (std::size_t bin = 0; bin < 4 * std::size_t{256}; ++bin)
    sum[bin / 256][bin % 256] += more[bin / 256][bin % 256];
}

struct Problem {
  std::shared_ptr<const Picture> picture;
  std::optional<Counts> reference = std::nullopt;

  void prepare() {
    const ImageShape& shape = picture->shape();
    Counts counts{};
    std::vector<std::uint16_t> row(shape.row_samples());
    for (std::size_t y = 0; !reference && y < shape.height; ++y) {
      check_stop();
      auto* bytes = reinterpret_cast<std::uint8_t*>(row.data());
      picture->copy_row(y, reinterpret_cast<std::byte*>(bytes));
      for (std::size_t at = 0; at < row.size(); at += shape.channels) {
        for (std::size_t channel = 0; channel < shape.channels; ++channel)
          ++counts[channel]
                  [shape.sample_bytes == 1 ? bytes[at + channel] : row[at + channel] / 256];
      }
    }
    if (!reference) reference = counts;
  }
};

class HistogramPasses : public Passes {
 public:
  HistogramPasses(const Stage& stage, const Problem& problem)
      : Passes(stage),
        problem_(problem),
        tallies_(make_scratchpads(stage.team.mapping(), stage.team.seats(), sizeof(Tally))) {}

  void pass() override {
    const ImageShape& shape = problem_.picture->shape();
    stage().scheduler.for_each([&](const Worker& worker, Units rows) {
      Tally& own = tally(worker.thread);
      for (std::size_t y = rows.begin; y < rows.end; ++y)
        count_row(shape, stage().data.unit(0, y, worker.cluster), own);
      // After each item, so that 32 bits are enough.
      for (std::size_t position = 0; position < kGroup; ++position) {
        for (std::size_t bin = 0; bin < 256; ++bin)
          own.own[position % shape.channels][bin] +=
              std::exchange(own.by_position[position][bin], 0);
      }
    });
    const std::vector<Part>& parts = stage().data.partition().parts;
    stage().team.run([&](std::size_t thread) {
      for (const Part& part : parts) {
        if (part.threads.begin != thread) continue;
        tally(thread).of_cluster = {};
        for (std::size_t member = thread; member < part.threads.end; ++member)
          add_to(tally(thread).of_cluster, std::exchange(tally(member).own, {}));
      }
    });
    counts_ = {};
    for (const Part& part : parts) add_to(counts_, tally(part.threads.begin).of_cluster);
  }

  void verify(Trial& /*trial*/) override {
    if (counts_ != problem_.reference)
      throw WrongOutput("the histogram differs from the serial count");
  }

 private:
  Tally& tally(std::size_t thread) const {
    return *reinterpret_cast<Tally*>(tallies_[thread].data());
  }

  const Problem& problem_;
  std::vector<Buffer> tallies_;
  Counts counts_{};
};

void plan_histogram(Request& request, Plan& plan) {
  ApplicationPlanner planner(request, plan, WorkKind::known);
  const PictureChoice choice{{1, 1, 3, 1}, 1};
  for_each_picture(
      request, plan, planner, {choice},
      [&](const Point& start, const std::shared_ptr<const Picture>& picture, bool default_sized) {
        const auto problem = std::make_shared<Problem>(Problem{picture});
        const ImageShape& shape = picture->shape();
        planner.add(with_only_kernel(start, request), default_sized,
                    [&](const Point& /*point*/, const Seating& seats) {
                      return Workload{
                          .data = {Partition::even(shape.height, seats), {picture->as_input()}},
                          .least_grain = divide_up(256 * kKiB, shape.row_bytes()),
                          .prepare = [problem] { problem->prepare(); },
                          .start =
                              [problem](const Stage& stage) {
                                return std::make_unique<HistogramPasses>(stage, *problem);
                              },
                          .bytes_per_pass = shape.bytes(),
                          .serial_seconds = static_cast<double>(shape.bytes()) * 0.3e-9,
                          .prepare_seconds = static_cast<double>(shape.bytes()) * 1e-9};
                    });
      });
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
