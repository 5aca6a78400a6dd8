// NIfTI's 128-bit floats. The standard says only "long double", so a file holds either IEEE
// quadruple precision or x86's 80 bits with padding, whatever machine reads it.
#pragma once

#include <cstddef>

namespace numagauge {

inline constexpr std::size_t kWideFloatBytes = 16;

// Turns little-endian wide floats into doubles, in place, at the start of the memory.
void narrow_wide_floats(std::byte* data, std::size_t count);

}  // namespace numagauge
