#include "apps/epfilter/passes.hpp"

#include "apps/epfilter/filter.hpp"

namespace numagauge::epfilter {
namespace {

class FilterPasses : public ImagePasses {
 public:
  FilterPasses(const Stage& stage, const Picture& picture, const ImageProblem& problem)
      : ImagePasses(stage, problem), picture_(picture), threads_(stage.team.size()) {}

  void pass() override {
    ++pass_;
    stage().scheduler.for_each([this](const Worker& worker, Units rows) { filter(worker, rows); });
  }

 private:
  struct alignas(kLineGap) ThreadState {
    RunningSums sums;
    // The pass and the row that the sums are set up for.
    std::uint64_t pass = 0;
    std::size_t next_row = 0;
  };

  void filter(const Worker& worker, Units rows) {
    const Data& data = stage().data;
    const InputRows input = [this, &worker](std::ptrdiff_t y) {
      return stage().data.unit(kInput, picture_.nearest_row(y), worker.cluster);
    };
    ThreadState& own = threads_[worker.thread];
    // A thread mostly gets its items in order, so that only a stolen one has to set the sums up.
    const bool continues_last_item = own.pass == pass_ && own.next_row == rows.begin;
    if (!continues_last_item)
      start_sums(shape(), input, static_cast<std::ptrdiff_t>(rows.begin), own.sums);
    own.pass = pass_;
    own.next_row = rows.end;
    for (std::size_t y = rows.begin; y < rows.end; ++y) {
      std::byte* out = data.unit(kOutput, y, worker.cluster);
      filter_row(shape(), input, static_cast<std::ptrdiff_t>(y), own.sums, out);
    }
  }

  const Picture& picture_;
  std::uint64_t pass_ = 0;
  std::vector<ThreadState> threads_;
};

template <typename Sample>
void convolve_row(const Picture& picture, std::ptrdiff_t y, Sample* out) {
  const std::size_t channels = picture.shape().channels;
  const std::size_t samples = picture.shape().row_samples();
  const std::size_t margin = kReachAcross * channels;

  std::vector<Sample> row(samples);
  std::vector<std::uint32_t> columns(margin + samples + margin);
  for (std::ptrdiff_t offset = -kReachDown; offset <= kReachDown; ++offset) {
    picture.copy_row(picture.nearest_row(y + offset), reinterpret_cast<std::byte*>(row.data()));
    // A 16-bit weight lets the compiler use its cheaper multiplication.
    const auto weight = static_cast<std::uint16_t>(tent_weight(offset));
    for (std::size_t x = 0; x < samples; ++x) columns[margin + x] += weight * row[x];
  }
  const std::size_t first_pixel = margin;
  const std::size_t last_pixel = margin + samples - channels;
  for (std::size_t x = 0; x < margin; ++x) {
    columns[x] = columns[first_pixel + x % channels];
    columns[margin + samples + x] = columns[last_pixel + x % channels];
  }

  std::vector<std::uint32_t> sums(samples, kTotalWeight / 2);
  for (std::size_t tap = 0; tap < kTapsAcross; ++tap) {
    for (std::size_t x = 0; x < samples; ++x) sums[x] += columns[tap * channels + x];
  }
  for (std::size_t x = 0; x < samples; ++x) out[x] = static_cast<Sample>(sums[x] / kTotalWeight);
}

}  // namespace

std::unique_ptr<Passes> start_passes(const Stage& stage, const Picture& picture,
                                     const ImageProblem& problem) {
  return std::make_unique<FilterPasses>(stage, picture, problem);
}

RowMaker serial_filter(const std::shared_ptr<const Picture>& picture) {
  return [picture](std::size_t row, std::byte* out) {
    const auto y = static_cast<std::ptrdiff_t>(row);
    if (picture->shape().sample_bytes == 1) {
      convolve_row(*picture, y, reinterpret_cast<std::uint8_t*>(out));
    } else {
      convolve_row(*picture, y, reinterpret_cast<std::uint16_t*>(out));
    }
  };
}

}  // namespace numagauge::epfilter
