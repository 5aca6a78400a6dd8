#include "apps/picture.hpp"

#include <cstdint>
#include <cstring>

#include "base/random.hpp"

namespace numagauge {
namespace {

// An add and a shift for each word are so cheap that set-up time is that of the page faults.
void fill_with_noise(std::size_t y, std::byte* row, Bytes size) {
  constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  constexpr Bytes kWord = sizeof(std::uint64_t);
  std::uint64_t state = mix(y);
  const auto write_word = [&](Bytes offset, Bytes count) {
    state += kGoldenRatio;
    const std::uint64_t word = state ^ (state >> 29);
    std::memcpy(row + offset, &word, count);
  };
  const Bytes whole_words = size / kWord * kWord;
  for (Bytes offset = 0; offset < whole_words; offset += kWord) write_word(offset, kWord);
  write_word(whole_words, size - whole_words);
}

}  // namespace

void Picture::copy_row(std::size_t y, std::byte* to) const {
  if (image_.pixels) {
    std::memcpy(to, image_.row(y), shape().row_bytes());
  } else {
    fill_with_noise(y, to, shape().row_bytes());
  }
}

Bytes Picture::stride() const {
  constexpr Bytes kLine = 64;
  // Padding would add too much to shorter rows.
  constexpr Bytes kShortestPaddedRow = 512;
  if (shape().row_bytes() < kShortestPaddedRow) return shape().row_bytes();
  const Bytes stride = round_up(shape().row_bytes(), kLine);

  // Rows that are nearly a multiple of 2 KiB apart would share cache sets, and the loads of one
  // would wait for the stores of another. Five more lines lead out of that zone from anywhere in
  // it.
  constexpr Bytes kAliasingPeriod = 2 * kKiB;
  constexpr Bytes kTooNear = 2 * kLine;
  const bool aliases = (stride + kTooNear) % kAliasingPeriod <= 2 * kTooNear;
  return aliases ? stride + 2 * kTooNear + kLine : stride;
}

ArraySpec Picture::as_input() const {
  return {.name = "input",
          .unit_bytes = stride(),
          .read_only = true,
          .fill = [this](std::size_t y, std::byte* row) { copy_row(y, row); }};
}

}  // namespace numagauge
