// The scalar kernels. They read through volatile pointers, or the compiler would vectorise them
// and share their loads, and the number of loads is the thesis's point.
#include "apps/blur/kernels.hpp"

#include <cstdint>

namespace numagauge::blur {
namespace {

template <typename Sample>
Sample rounded_mean(unsigned sum_of_nine) {
  return static_cast<Sample>((sum_of_nine + 4) / 9);
}

// One row of a strip. Positions count samples, so a pixel's neighbour is `channels` away.
template <typename Sample>
class ScalarRow {
 public:
  ScalarRow(const Strip& strip, std::size_t y)
      : above_(reinterpret_cast<const volatile Sample*>(strip.in[y])),
        here_(reinterpret_cast<const volatile Sample*>(strip.in[y + 1])),
        below_(reinterpret_cast<const volatile Sample*>(strip.in[y + 2])),
        out_(reinterpret_cast<Sample*>(strip.out[y])),
        channels_(static_cast<std::ptrdiff_t>(strip.channels)),
        samples_(static_cast<std::ptrdiff_t>(strip.width) * channels_),
        left_edge_(strip.left_edge),
        right_edge_(strip.right_edge) {}

  void blur_naively() const {
    for (std::ptrdiff_t at = 0; at < samples_; ++at)
      out_[at] = rounded_mean<Sample>(column(left_of(at)) + column(at) + column(right_of(at)));
  }

  // Two of a pixel's three column sums are those of the pixel before it.
  void blur_keeping_columns() const {
    for (std::ptrdiff_t channel = 0; channel < channels_; ++channel) {
      unsigned left = column(left_of(channel));
      unsigned middle = column(channel);
      for (std::ptrdiff_t at = channel; at < samples_; at += channels_) {
        const unsigned right = column(right_of(at));
        out_[at] = rounded_mean<Sample>(left + middle + right);
        left = middle;
        middle = right;
      }
    }
  }

 private:
  unsigned column(std::ptrdiff_t at) const { return above_[at] + here_[at] + below_[at]; }
  std::ptrdiff_t left_of(std::ptrdiff_t at) const {
    return left_edge_ && at < channels_ ? at : at - channels_;
  }
  std::ptrdiff_t right_of(std::ptrdiff_t at) const {
    return right_edge_ && at + channels_ >= samples_ ? at : at + channels_;
  }

  const volatile Sample* above_;
  const volatile Sample* here_;
  const volatile Sample* below_;
  Sample* out_;
  std::ptrdiff_t channels_;
  std::ptrdiff_t samples_;
  bool left_edge_;
  bool right_edge_;
};

template <typename Sample>
void blur_scalar(Kernel kernel, const Strip& strip) {
  for (std::size_t y = 0; y < strip.out.size(); ++y) {
    const ScalarRow<Sample> row(strip, y);
    if (kernel == Kernel::naive) {
      row.blur_naively();
    } else {
      row.blur_keeping_columns();
    }
  }
}

template <typename Sample>
void blur_by_definition(const ImageShape& shape, const std::byte* above, const std::byte* row,
                        const std::byte* below, std::byte* out) {
  const auto write_mean = [=](std::size_t left, std::size_t at, std::size_t right) {
    unsigned sum = 0;
    for (const std::byte* bytes : {above, row, below}) {
      const auto* samples = reinterpret_cast<const Sample*>(bytes);
      sum += samples[left] + samples[at] + samples[right];
    }
    reinterpret_cast<Sample*>(out)[at] = static_cast<Sample>((sum + 4) / 9);
  };
  const std::size_t channels = shape.channels;
  const std::size_t samples = shape.row_samples();
  for (std::size_t at = channels; at + channels < samples; ++at)
    write_mean(at - channels, at, at + channels);

  const std::size_t inwards = shape.width > 1 ? channels : 0;
  for (std::size_t channel = 0; channel < channels; ++channel) {
    const std::size_t last = samples - channels + channel;
    write_mean(channel, channel, channel + inwards);
    write_mean(last - inwards, last, last);
  }
}

}  // namespace

void run_kernel(Kernel kernel, const Strip& strip) {
  if (kernel == Kernel::simd) {
    blur_simd(strip);
  } else if (strip.sample_bytes == 1) {
    blur_scalar<std::uint8_t>(kernel, strip);
  } else {
    blur_scalar<std::uint16_t>(kernel, strip);
  }
}

void reference_row(const ImageShape& shape, const std::byte* above, const std::byte* row,
                   const std::byte* below, std::byte* out) {
  if (shape.sample_bytes == 1) {
    blur_by_definition<std::uint8_t>(shape, above, row, below, out);
  } else {
    blur_by_definition<std::uint16_t>(shape, above, row, below, out);
  }
}

}  // namespace numagauge::blur
