// Netpbm's PBM, PGM and PPM, plain and binary.
#include <array>
#include <cctype>
#include <cstdint>
#include <vector>

#include "apps/io/codecs.hpp"

namespace numagauge::codecs {
namespace {

struct NetpbmFormat {
  char digit;  // a file starts with P and this
  std::size_t channels;
  bool is_bitmap;
  bool is_plain;
};
constexpr std::array<NetpbmFormat, 6> kNetpbmFormats{
    {{.digit = '1', .channels = 1, .is_bitmap = true, .is_plain = true},
     {.digit = '2', .channels = 1, .is_bitmap = false, .is_plain = true},
     {.digit = '3', .channels = 3, .is_bitmap = false, .is_plain = true},
     {.digit = '4', .channels = 1, .is_bitmap = true, .is_plain = false},
     {.digit = '5', .channels = 1, .is_bitmap = false, .is_plain = false},
     {.digit = '6', .channels = 3, .is_bitmap = false, .is_plain = false}}};

[[noreturn]] void refuse_netpbm(std::string_view detail) {
  refuse_as_corrupt("PGM or PPM", detail);
}

NetpbmFormat read_netpbm_format(std::FILE* file) {
  const int letter = getc_unlocked(file);
  const int digit = getc_unlocked(file);
  for (const NetpbmFormat& format : kNetpbmFormats) {
    if (letter == 'P' && digit == format.digit) return format;
  }
  refuse_netpbm("it does not start with P1 to P6");
}

// A comment counts as the line end that closes it.
int next_character(std::FILE* file) {
  int character = getc_unlocked(file);
  if (character != '#') return character;
  while (character != '\n' && character != '\r' && character != EOF)
    character = getc_unlocked(file);
  return character;
}

int next_non_space(std::FILE* file) {
  int character = next_character(file);
  while (std::isspace(character) != 0) character = next_character(file);
  if (character == EOF) refuse_netpbm("it ends too early");
  return character;
}

// It also takes the one space that follows the number, as the binary formats require.
unsigned read_number(std::FILE* file, unsigned most, std::string_view what) {
  int character = next_non_space(file);
  std::uint64_t value = 0;
  while (std::isdigit(character) != 0) {
    value = value * 10 + (character - '0');
    if (value > most) refuse_netpbm(fmt::format("{} is above {}", what, most));
    character = next_character(file);
  }
  if (character != EOF && std::isspace(character) == 0)
    refuse_netpbm(fmt::format("{} is not a whole number", what));
  return static_cast<unsigned>(value);
}

// Programs on Windows may end the header with CR LF. Only the file's length tells that from a
// first sample of 10.
void skip_stray_line_feed(std::FILE* file, Bytes raster_bytes) {
  const long start = std::ftell(file);
  std::fseek(file, 0, SEEK_END);
  const auto bytes_left = static_cast<Bytes>(std::ftell(file) - start);
  std::fseek(file, start - 1, SEEK_SET);
  const int end_of_header = getc_unlocked(file);
  const int next = getc_unlocked(file);
  const bool is_stray = bytes_left == raster_bytes + 1 && end_of_header == '\r' && next == '\n';
  std::fseek(file, is_stray ? start + 1 : start, SEEK_SET);
}

class NetpbmRaster {
 public:
  NetpbmRaster(std::FILE* file, const NetpbmFormat& format, const ImageShape& shape)
      : file_(file), format_(format), shape_(shape) {
    if (format.is_plain) return;
    stored_.resize(format.is_bitmap ? divide_up(shape.width, 8) : shape.row_bytes());
    skip_stray_line_feed(file, stored_.size() * shape.height);
  }

  void read_row(std::byte* row) {
    if (!format_.is_plain) {
      const std::size_t count = std::fread(stored_.data(), 1, stored_.size(), file_);
      if (count != stored_.size()) refuse_netpbm("it ends too early");
    }
    for (std::size_t index = 0; index < shape_.row_samples(); ++index) {
      const unsigned value = format_.is_bitmap ? read_bitmap_pixel(index) : read_sample(index);
      if (value > shape_.max_value)
        refuse_netpbm(
            fmt::format("a sample is above the header's maximum of {}", shape_.max_value));
      if (shape_.sample_bytes == 1) {
        row[index] = static_cast<std::byte>(value);
      } else {
        reinterpret_cast<std::uint16_t*>(row)[index] = static_cast<std::uint16_t>(value);
      }
    }
  }

 private:
  // In a bitmap 1 is black, and the first pixel of a byte is its highest bit.
  unsigned read_bitmap_pixel(std::size_t index) {
    const int bit = format_.is_plain ? next_non_space(file_) - '0'
                                     : (stored_[index / 8] >> (7 - index % 8)) & 1;
    if (bit != 0 && bit != 1) refuse_netpbm("a pixel is neither 0 nor 1");
    return bit == 1 ? 0 : UINT8_MAX;
  }

  unsigned read_sample(std::size_t index) {
    if (format_.is_plain) return read_number(file_, shape_.max_value, "a sample");
    if (shape_.sample_bytes == 1) return stored_[index];
    return stored_[2 * index] * 256U + stored_[2 * index + 1];
  }

  std::FILE* file_;
  NetpbmFormat format_;
  ImageShape shape_;
  std::vector<std::uint8_t> stored_;  // a row of a binary file
};

void to_big_endian(const std::uint16_t* samples, std::vector<std::byte>& stored) {
  for (std::size_t index = 0; index < stored.size() / 2; ++index) {
    stored[2 * index] = static_cast<std::byte>(samples[index] >> 8);
    stored[2 * index + 1] = static_cast<std::byte>(samples[index]);
  }
}

}  // namespace

Image read_pnm(std::FILE* file, Bytes limit) {
  const NetpbmFormat format = read_netpbm_format(file);
  ImageShape shape{.channels = format.channels, .max_value = UINT8_MAX};
  shape.width = read_number(file, INT32_MAX, "the width");
  shape.height = read_number(file, INT32_MAX, "the height");
  if (!format.is_bitmap) shape.max_value = read_number(file, UINT16_MAX, "the maximum value");
  if (shape.max_value == 0) refuse_netpbm("its maximum value is 0");
  shape.sample_bytes = shape.max_value > UINT8_MAX ? 2 : 1;

  Image image = allocate(shape, limit);
  NetpbmRaster raster(file, format, shape);
  for (std::size_t y = 0; y < shape.height; ++y) raster.read_row(image.row(y));
  return image;
}

bool write_pnm(std::FILE* file, const ImageShape& shape, const RowSource& rows) {
  const unsigned full_range = shape.sample_bytes == 1 ? UINT8_MAX : UINT16_MAX;
  const unsigned white = shape.max_value == 0 ? full_range : shape.max_value;
  const std::string header = fmt::format("{}\n{} {}\n{}\n", shape.is_grey() ? "P5" : "P6",
                                         shape.width, shape.height, white);
  std::fputs(header.c_str(), file);
  std::vector<std::byte> swapped(shape.row_bytes());
  for (std::size_t y = 0; y < shape.height; ++y) {
    const std::byte* row = rows(y);
    if (shape.sample_bytes == 2) {
      to_big_endian(reinterpret_cast<const std::uint16_t*>(row), swapped);
      row = swapped.data();
    }
    const std::size_t count = std::fwrite(row, 1, shape.row_bytes(), file);
    if (count != shape.row_bytes()) return false;
  }
  return true;
}

}  // namespace numagauge::codecs
