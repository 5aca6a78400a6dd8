// The scalar kernels. They read through volatile pointers, or the compiler would vectorise them
// and share their loads, and the number of loads is the thesis's point.
#include "apps/blur/kernels.hpp"

#include <algorithm>
#include <cstdint>

namespace numagauge::blur {
namespace {

template <typename Sample>
void blur_scalar(const Strip& strip, bool keep_columns) {
  const auto step = static_cast<std::ptrdiff_t>(strip.channels);
  const auto samples = static_cast<std::ptrdiff_t>(strip.width) * step;
  const auto left = [&](std::ptrdiff_t at) {
    return strip.left_edge && at < step ? at : at - step;
  };
  const auto right = [&](std::ptrdiff_t at) {
    return strip.right_edge && at + step >= samples ? at : at + step;
  };
  for (std::size_t y = 0; y < strip.out.size(); ++y) {
    const auto* above = reinterpret_cast<const volatile Sample*>(strip.in[y]);
    const auto* row = reinterpret_cast<const volatile Sample*>(strip.in[y + 1]);
    const auto* below = reinterpret_cast<const volatile Sample*>(strip.in[y + 2]);
    auto* out = reinterpret_cast<Sample*>(strip.out[y]);
    const auto column = [=](std::ptrdiff_t at) -> unsigned {
      return above[at] + row[at] + below[at];
    };
    for (std::ptrdiff_t at = 0; !keep_columns && at < samples; ++at) {
      out[at] = static_cast<Sample>((column(left(at)) + column(at) + column(right(at)) + 4) / 9);
    }
    for (std::ptrdiff_t channel = 0; keep_columns && channel < step; ++channel) {
      unsigned before = column(left(channel));
      unsigned here = column(channel);
      for (std::ptrdiff_t at = channel; at < samples; at += step) {
        const unsigned after = column(right(at));
        out[at] = static_cast<Sample>((before + here + after + 4) / 9);
        before = std::exchange(here, after);
      }
    }
  }
}

template <typename Sample>
void reference(const ImageShape& shape, const std::byte* above, const std::byte* row,
               const std::byte* below, std::byte* out) {
  const std::size_t step = shape.channels;
  const std::size_t samples = shape.row_samples();
  const auto mean = [=](std::size_t left, std::size_t at, std::size_t right) {
    unsigned sum = 0;
    for (const std::byte* bytes : {above, row, below}) {
      const auto* line = reinterpret_cast<const Sample*>(bytes);
      sum += line[left] + line[at] + line[right];
    }
    reinterpret_cast<Sample*>(out)[at] = static_cast<Sample>((sum + 4) / 9);
  };
  for (std::size_t at = step; at + step < samples; ++at) mean(at - step, at, at + step);
  for (std::size_t first = 0, last = samples - step; first < step; ++first, ++last) {
    mean(first, first, shape.width > 1 ? first + step : first);
    mean(shape.width > 1 ? last - step : last, last, last);
  }
}

}  // namespace

void run_kernel(Kernel kernel, const Strip& strip) {
  if (kernel == Kernel::simd) {
    blur_simd(strip);
  } else {
    (strip.sample_bytes == 1 ? blur_scalar<std::uint8_t>
                             : blur_scalar<std::uint16_t>)(strip, kernel == Kernel::optimal);
  }
}

void reference_row(const ImageShape& shape, const std::byte* above, const std::byte* row,
                   const std::byte* below, std::byte* out) {
  (shape.sample_bytes == 1 ? reference<std::uint8_t> : reference<std::uint16_t>)(shape, above, row,
                                                                                 below, out);
}

}  // namespace numagauge::blur
