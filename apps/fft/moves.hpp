// What the six-step FFT does between its row transforms.
#pragma once

#include <complex>
#include <cstddef>
#include <span>

namespace numagauge::fft {

using Complex = std::complex<double>;
inline constexpr std::size_t kPointsPerLine = 4;  // of 64 bytes

// Transposes: target k gets element `first + k` of each row, in order. The rows must be a multiple
// of four in number.
void gather_columns(std::span<const Complex* const> rows, std::size_t first,
                    std::span<Complex* const> targets, bool bypass_caches);
// to[k] = from[k] * coarse[k / fine.size()] * fine[k % fine.size()]
void twiddle(const Complex* from, Complex* to, std::span<const Complex> coarse,
             std::span<const Complex> fine, bool bypass_caches);

}  // namespace numagauge::fft
