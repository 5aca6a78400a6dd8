// The input of an imaging application: an image that was read from a file, or a generated one.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>

#include "apps/io/image.hpp"
#include "placement/data.hpp"

namespace numagauge {

class Picture {
 public:
  // A generated picture takes no memory. It is noise that depends on the position, so that any
  // misplaced sample shows in the output.
  explicit Picture(const ImageShape& shape) : image_{shape, nullptr} {}
  explicit Picture(Image image) : image_(std::move(image)) {}

  const ImageShape& shape() const { return image_.shape; }
  // The page policy's initialiser calls this, so that loading a file cannot undo the placement.
  void copy_row(std::size_t y, std::byte* to) const;
  // The row that stands in for row `y` where the edges are replicated.
  std::size_t nearest_row(std::ptrdiff_t y) const {
    return std::clamp<std::ptrdiff_t>(y, 0, static_cast<std::ptrdiff_t>(shape().height) - 1);
  }
  // The distance between rows in an application's arrays, padding included.
  Bytes stride() const;

  // The picture as an application's read-only array. The picture must outlive the result.
  ArraySpec as_input() const;

 private:
  Image image_;
};

}  // namespace numagauge
