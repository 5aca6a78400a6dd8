// Netpbm's PBM, PGM and PPM, plain and binary.
#include <algorithm>
#include <cctype>
#include <cstdint>
#include <vector>

#include "apps/io/codecs.hpp"

namespace numagauge::codecs {
namespace {

[[noreturn]] void fail(std::string_view detail) { corrupt("PGM or PPM", detail); }

// A comment counts as the line end that closes it.
int next_character(std::FILE* file) {
  int letter = getc_unlocked(file);
  if (letter != '#') return letter;
  while (letter != '\n' && letter != '\r' && letter != EOF) letter = getc_unlocked(file);
  return letter;
}

int skip_space(std::FILE* file) {
  int letter = next_character(file);
  while (std::isspace(letter) != 0) letter = next_character(file);
  if (letter == EOF) fail("it ends too early");
  return letter;
}

// Takes the one space that follows too, as the binary formats require.
unsigned read_number(std::FILE* file, unsigned most, std::string_view what) {
  int letter = skip_space(file);
  std::uint64_t value = 0;
  for (; std::isdigit(letter) != 0; letter = next_character(file)) {
    value = value * 10 + (letter - '0');
    if (value > most) fail(fmt::format("{} is above {}", what, most));
  }
  if (letter != EOF && std::isspace(letter) == 0)
    fail(fmt::format("{} is not a whole number", what));
  return static_cast<unsigned>(value);
}

// Programs on Windows may end the header with CR LF. Only the file's length tells that from a
// first sample of 10.
void skip_stray_line_feed(std::FILE* file, Bytes raster_bytes) {
  const long start = std::ftell(file);
  std::fseek(file, 0, SEEK_END);
  const bool one_more = static_cast<Bytes>(std::ftell(file) - start) == raster_bytes + 1;
  std::fseek(file, start - 1, SEEK_SET);
  if (!one_more || getc_unlocked(file) != '\r' || getc_unlocked(file) != '\n')
    std::fseek(file, start, SEEK_SET);
}

class Raster {
 public:
  Raster(std::FILE* file, int kind, const ImageShape& shape)
      : file_(file), bitmap_(kind == 1 || kind == 4), plain_(kind <= 3), shape_(shape) {
    if (plain_) return;
    const Bytes row_bytes = bitmap_ ? divide_up(shape.width, 8) : shape.row_bytes();
    skip_stray_line_feed(file, row_bytes * shape.height);
    stored_.resize(row_bytes);
  }

  void read_row(std::byte* row) {
    if (!plain_ && std::fread(stored_.data(), 1, stored_.size(), file_) != stored_.size())
      fail("it ends too early");
    for (std::size_t index = 0; index < shape_.row_samples(); ++index) {
      const unsigned value = sample(index);
      if (value > shape_.max_value)
        fail(fmt::format("a sample is above the header's maximum of {}", shape_.max_value));
      if (shape_.sample_bytes == 1) {
        row[index] = static_cast<std::byte>(value);
      } else {
        reinterpret_cast<std::uint16_t*>(row)[index] = static_cast<std::uint16_t>(value);
      }
    }
  }

 private:
  unsigned sample(std::size_t index) {
    if (bitmap_) {
      const int bit =
          plain_ ? skip_space(file_) - '0' : (stored_[index / 8] >> (7 - index % 8)) & 1;
      if (bit != 0 && bit != 1) fail("a pixel is neither 0 nor 1");
      return bit == 1 ? 0 : 255;
    }
    if (plain_) return read_number(file_, shape_.max_value, "a sample");
    return shape_.sample_bytes == 1 ? stored_[index]
                                    : stored_[2 * index] * 256U + stored_[2 * index + 1];
  }

  std::FILE* file_;
  bool bitmap_;
  bool plain_;
  ImageShape shape_;
  std::vector<std::uint8_t> stored_;
};

}  // namespace

Image read_pnm(std::FILE* file, Bytes limit) {
  const int kind = getc_unlocked(file) == 'P' ? getc_unlocked(file) - '0' : 0;
  if (kind < 1 || kind > 6) fail("it does not start with P1 to P6");
  ImageShape shape;
  shape.width = read_number(file, INT32_MAX, "the width");
  shape.height = read_number(file, INT32_MAX, "the height");
  shape.channels = kind % 3 == 0 ? 3 : 1;
  shape.max_value = kind % 3 == 1 ? 255 : read_number(file, 65535, "the maximum value");
  if (shape.max_value == 0) fail("its maximum value is 0");
  shape.sample_bytes = shape.max_value > 255 ? 2 : 1;
  Image image = allocate(shape, limit);
  Raster raster(file, kind, shape);
  for (std::size_t y = 0; y < shape.height; ++y) raster.read_row(image.row(y));
  return image;
}

bool write_pnm(std::FILE* file, const ImageShape& shape, const RowSource& rows) {
  const unsigned full = shape.sample_bytes == 1 ? 255 : 65535;
  std::fputs(fmt::format("P{}\n{} {}\n{}\n", shape.channels == 1 ? 5 : 6, shape.width, shape.height,
                         shape.max_value == 0 ? full : shape.max_value)
                 .c_str(),
             file);
  std::vector<std::byte> stored(shape.row_bytes());
  for (std::size_t y = 0; y < shape.height; ++y) {
    const std::byte* row = rows(y);
    std::copy_n(row, stored.size(), stored.begin());
    for (std::size_t index = 0; shape.sample_bytes == 2 && index < shape.row_samples(); ++index) {
      const unsigned value = reinterpret_cast<const std::uint16_t*>(row)[index];
      stored[2 * index] = static_cast<std::byte>(value >> 8);
      stored[2 * index + 1] = static_cast<std::byte>(value);
    }
    if (std::fwrite(stored.data(), 1, stored.size(), file) != stored.size()) return false;
  }
  return true;
}

}  // namespace numagauge::codecs
