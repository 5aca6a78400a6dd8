// Image files. Samples are taken as stored: no gamma, colour profile or orientation is applied.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "base/text.hpp"

namespace numagauge {

struct ImageShape {
  std::size_t width = 0;
  std::size_t height = 0;
  std::size_t channels = 1;      // grey, grey and alpha, RGB, RGBA
  std::size_t sample_bytes = 1;  // 1 or 2, in the host's byte order
  unsigned max_value = 0;        // the file's own white, such as 4095; 0 for the full range

  std::size_t row_samples() const { return width * channels; }
  std::size_t samples() const { return row_samples() * height; }
  bool has_alpha() const { return channels == 2 || channels == 4; }
  bool is_grey() const { return channels <= 2; }
  Bytes row_bytes() const { return row_samples() * sample_bytes; }
  Bytes bytes() const { return row_bytes() * height; }
};

struct Image {
  ImageShape shape;
  std::unique_ptr<std::byte[]> pixels;

  std::byte* row(std::size_t y) const { return pixels.get() + y * shape.row_bytes(); }
};

// Reading. Both throw InputError with the file's name, the cause and the remedy.
// The check looks only at the first bytes.
void check_is_image(const std::string& path);
// The first image of a PNG, TIFF, JPEG or PBM/PGM/PPM file, whose format is told by its content. An
// image that would take more than `limit` is refused before any of that is allocated.
Image read_image(const std::string& path, Bytes limit);

// Writing PNG, TIFF or PGM/PPM, by the name's ending. The checks throw InputError.
void check_image_name(const std::string& path);
void check_can_hold(const std::string& path, const ImageShape& shape);
// A row needs to stay valid only until the next is asked for.
using RowSource = std::function<const std::byte*(std::size_t y)>;
// Throws Error if the file cannot be written, and then leaves an earlier one as it was.
void write_image(const std::string& path, const ImageShape& shape, const RowSource& rows);

}  // namespace numagauge
