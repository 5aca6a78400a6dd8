// What the applications that make an image share: its reference, its check and the user's file.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "apps/io/image.hpp"
#include "apps/output_file.hpp"
#include "apps/row_checksums.hpp"
#include "harness/application/workload.hpp"

namespace numagauge {

// The user's --output, for an application that makes images.
class OutputImage {
 public:
  explicit OutputImage(std::optional<std::string> path) : file_(std::move(path)) {}

  // Call this for each image that the run makes. It throws InputError if the file cannot hold the
  // image, or if there is a second one.
  void expect(const ImageShape& shape);
  void write_once(const ImageShape& shape, const RowSource& rows) const;

 private:
  OutputFile file_;
  bool has_image_ = false;
};

// An image to be made. All the cases that make it share one of these.
class ImageProblem {
 public:
  ImageProblem(const ImageShape& shape, std::shared_ptr<OutputImage> output, RowMaker serial_row);

  const ImageShape& shape() const { return shape_; }
  // Computes the reference, the first time.
  void prepare() { reference_.prepare(shape_.height, shape_.row_bytes(), serial_row_); }
  const RowChecksums& reference() const { return reference_; }
  void write_output(const RowSource& rows) const { output_->write_once(shape_, rows); }

 private:
  ImageShape shape_;
  std::shared_ptr<OutputImage> output_;
  RowMaker serial_row_;
  RowChecksums reference_;
};

// Passes that turn one image into another. Each is an array whose units are rows.
class ImagePasses : public Passes {
 public:
  static constexpr std::size_t kInput = 0;
  static constexpr std::size_t kOutput = 1;

  // The problem must outlive the passes.
  ImagePasses(const Stage& stage, const ImageProblem& problem) : Passes(stage), problem_(problem) {}
  void verify(Trial& trial) override;

 protected:
  const ImageShape& shape() const { return problem_.shape(); }

 private:
  const ImageProblem& problem_;
};

}  // namespace numagauge
