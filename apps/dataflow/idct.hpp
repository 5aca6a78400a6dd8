// The 8x8 inverse DCT as the work of 15 actors: a source, five steps for the rows, a transpose, the
// same five for the columns, a transpose, rounding, and a sink.
#pragma once

#include <array>

namespace numagauge::dataflow {

inline constexpr int kActors = 15;
using Block = std::array<float, 64>;

void act(int actor, Block& block);
// By the definition, in double precision; rounded, and clipped to -256 .. 255.
Block reference_idct(const Block& coefficients);
// The coefficients of these samples, rounded and clipped to -2048 .. 2047, as IEEE 1180 makes them.
Block forward_dct(const Block& samples);

}  // namespace numagauge::dataflow
