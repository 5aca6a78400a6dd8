// The 8x8 inverse DCT as the work of 15 actors: a source, five steps for the rows, a transpose, the
// same five for the columns, a transpose, rounding, and a sink.
#pragma once

#include <array>
#include <cstddef>

namespace numagauge::dataflow {

inline constexpr int kActors = 15;
inline constexpr std::size_t kBlockSamples = 64;
using Block = std::array<float, kBlockSamples>;

// IEEE 1180's samples lie in -256 .. 255, and its coefficients in -2048 .. 2047.
inline constexpr int kSampleLimit = 256;
inline constexpr int kCoefficientLimit = 2048;

// One actor's step. The source and the sink leave the block as it is.
void act(int actor, Block& block);
// Both are by the definition, in double precision, and then rounded and clipped.
Block reference_idct(const Block& coefficients);
Block forward_dct(const Block& samples);

}  // namespace numagauge::dataflow
