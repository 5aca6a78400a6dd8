// What the imaging applications share: an input that is generated or read from a file, and an
// output file.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "apps/io/image.hpp"
#include "harness/application/application.hpp"

namespace numagauge {

class Picture {
 public:
  // Noise that depends on the position, so that any misplaced sample shows.
  explicit Picture(const ImageShape& shape) : image_{shape, nullptr} {}
  explicit Picture(Image image) : image_(std::move(image)) {}

  const ImageShape& shape() const { return image_.shape; }
  // The policy's initialiser calls this, so that loading a file cannot undo the placement.
  void copy_row(std::size_t y, std::byte* to) const;
  // Rows of some length are padded to whole cache lines, so that each starts on one.
  Bytes stride() const;

  // As an application's read-only input. The picture must outlive it.
  ArraySpec as_input() const {
    return {"input", stride(), true, [this](std::size_t y, std::byte* row) { copy_row(y, row); }};
  }

 private:
  Image image_;
};

inline const Axis<std::string> kImageInput = text_option(
    "input", "a PNG, TIFF, JPEG, PGM or PPM file, in place of a generated image", check_is_image);
inline const Axis<std::string> kImageOutput =
    text_option("output", "write the result as .png, .tiff, .pgm or .ppm", check_image_name);
inline const Axis<Size> kImageSize =
    size_axis(2, "the generated image: WxH, or the bytes of the working set (memory-sized)");

// A size as WxH; bytes are those of a working set with so many for each pixel.
Size as_rectangle(const Size& size, Bytes bytes_per_pixel);

// Calls `add` for the user's image, or else for a generated one of each size; `pixel` gives its
// channels and sample size, and the application keeps `arrays` images of that kind.
struct PictureChoice {
  ImageShape pixel;
  int arrays = 2;
  Point start = {};
};
using PictureSink =
    std::function<void(const Point&, const std::shared_ptr<const Picture>&, bool default_sized)>;
void for_each_picture(Request& request, Plan& plan, ApplicationPlanner& planner,
                      const std::vector<PictureChoice>& choices, const PictureSink& add);

// The user's --output, written by the first repetition whose result is verified.
class PictureOutput {
 public:
  explicit PictureOutput(Request& request) : path_(request.value(kImageOutput)) {}

  // Call for each image that the run makes: there is one file, so there must be one image.
  void expect(const ImageShape& shape);
  void write_once(const ImageShape& shape, const RowSource& rows);

 private:
  std::optional<std::string> path_;
  bool expected_ = false;
};

// A reference kept as one checksum a row, which spares the memory of a whole image.
class RowChecksums {
 public:
  // Calls `compute` for each row in order, the first time only.
  void prepare(std::size_t rows, Bytes row_bytes,
               const std::function<void(std::size_t y, std::byte* row)>& compute);
  // Throws Invalid.
  void check(std::size_t y, const std::byte* row) const;

 private:
  std::vector<std::uint64_t> sums_;
  Bytes row_bytes_ = 0;
};

// An image to be made, and what is known of it; shared by all the cases that make it.
class ImageProblem {
 public:
  using RowMaker = std::function<void(std::size_t y, std::byte* row)>;

  ImageProblem(const ImageShape& shape, std::shared_ptr<PictureOutput> output, RowMaker serial_row)
      : shape_(shape), output_(std::move(output)), serial_row_(std::move(serial_row)) {
    output_->expect(shape);
  }
  void prepare() { reference_.prepare(shape_.height, shape_.row_bytes(), serial_row_); }

 private:
  friend class ImagePasses;
  ImageShape shape_;
  std::shared_ptr<PictureOutput> output_;
  RowMaker serial_row_;
  RowChecksums reference_;
};

// Passes whose result is an image with a row in each unit of their last array.
class ImagePasses : public Passes {
 public:
  ImagePasses(const Stage& stage, const ImageProblem& problem) : Passes(stage), problem_(problem) {}
  void verify(Trial& trial) override;

 protected:
  const ImageShape& shape() const { return problem_.shape_; }

 private:
  const ImageProblem& problem_;
};

}  // namespace numagauge
