// What the six-step FFT does between its row transforms.
#pragma once

#include <complex>
#include <span>

namespace numagauge::fft {

using Complex = std::complex<double>;

// Transposes: element `first + k` of each source row goes, in order, to target k.
void gather_columns(std::span<const Complex* const> rows, std::size_t first,
                    std::span<Complex* const> targets, bool bypass_caches);
// to[k] = from[k] * coarse[k / fine.size()] * fine[k % fine.size()]
void twiddle(const Complex* from, Complex* to, std::span<const Complex> coarse,
             std::span<const Complex> fine, bool bypass_caches);

}  // namespace numagauge::fft
