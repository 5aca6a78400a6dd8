#include "apps/image_problem.hpp"

namespace numagauge {

void OutputImage::expect(const ImageShape& shape) {
  const std::optional<std::string>& path = file_.path();
  if (!path) return;
  if (has_image_) {
    throw InputError(
        "--output names one file, but these options make several images; give one --size and one "
        "kind of pixel");
  }
  has_image_ = true;
  check_can_hold(*path, shape);
}

void OutputImage::write_once(const ImageShape& shape, const RowSource& rows) const {
  file_.write_once([&](const std::string& path) { write_image(path, shape, rows); });
}

ImageProblem::ImageProblem(const ImageShape& shape, std::shared_ptr<OutputImage> output,
                           RowMaker serial_row)
    : shape_(shape), output_(std::move(output)), serial_row_(std::move(serial_row)) {
  output_->expect(shape);
}

void ImagePasses::verify(Trial& /*trial*/) {
  // Only read-only arrays are replicated, so every cluster sees the same output.
  const auto row = [this](std::size_t y) { return stage().data.unit(kOutput, y, 0); };
  for_own_units([&](std::size_t y, int /*cluster*/) { problem_.reference().check(y, row(y)); });
  problem_.write_output(row);
}

}  // namespace numagauge
