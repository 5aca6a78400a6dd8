#include "apps/blur/passes.hpp"

#include <algorithm>
#include <array>

#include "apps/blur/staged.hpp"

namespace numagauge::blur {
namespace {

class BlurPasses : public ImagePasses {
 public:
  BlurPasses(const Stage& stage, const Picture& picture, const ImageProblem& problem,
             const Method& method)
      : ImagePasses(stage, problem), picture_(picture), kernel_(method.kernel) {
    if (method.staging) staged_.emplace(stage, picture, kernel_, *method.staging, method.tile);
  }

  void pass() override {
    stage().scheduler.for_each([this](const Worker& worker, Units rows) {
      if (staged_) {
        staged_->run(worker, rows);
      } else {
        blur_in_place(worker, rows);
      }
    });
  }

 private:
  // The kernel gets the address of each row, since the rows at a part's ends have their neighbours
  // in another part. This many addresses are looked up at a time.
  static constexpr std::size_t kStripRows = 64;

  void blur_in_place(const Worker& worker, Units rows) const {
    const Data& data = stage().data;
    std::array<const std::byte*, kStripRows + 2> in{};
    std::array<std::byte*, kStripRows> out{};
    for (std::size_t first = rows.begin; first < rows.end; first += kStripRows) {
      const std::size_t count = std::min(kStripRows, rows.end - first);
      for (std::size_t row = 0; row < count + 2; ++row) {
        const std::size_t y = picture_.nearest_row(static_cast<std::ptrdiff_t>(first + row) - 1);
        in[row] = data.unit(kInput, y, worker.cluster);
      }
      for (std::size_t row = 0; row < count; ++row)
        out[row] = data.unit(kOutput, first + row, worker.cluster);
      run_kernel(kernel_, {.in = std::span(in).first(count + 2),
                           .out = std::span(out).first(count),
                           .width = shape().width,
                           .channels = shape().channels,
                           .sample_bytes = shape().sample_bytes,
                           .bypass_caches = !stage().cache_resident});
    }
  }

  const Picture& picture_;
  Kernel kernel_;
  std::optional<StagedBlur> staged_;
};

class SerialBlur {
 public:
  explicit SerialBlur(std::shared_ptr<const Picture> picture) : picture_(std::move(picture)) {}

  // Rows are asked for in order, so after the first only the row below is new.
  void operator()(std::size_t y, std::byte* out) {
    if (y == 0) {
      load(above_, 0);
      load(here_, 0);
    } else {
      std::swap(above_, here_);
      std::swap(here_, below_);
    }
    load(below_, static_cast<std::ptrdiff_t>(y) + 1);
    reference_row(picture_->shape(), above_.data(), here_.data(), below_.data(), out);
  }

 private:
  void load(std::vector<std::byte>& row, std::ptrdiff_t y) const {
    row.resize(picture_->shape().row_bytes());
    picture_->copy_row(picture_->nearest_row(y), row.data());
  }

  std::shared_ptr<const Picture> picture_;
  std::vector<std::byte> above_;
  std::vector<std::byte> here_;
  std::vector<std::byte> below_;
};

}  // namespace

std::unique_ptr<Passes> start_passes(const Stage& stage, const Picture& picture,
                                     const ImageProblem& problem, const Method& method) {
  return std::make_unique<BlurPasses>(stage, picture, problem, method);
}

RowMaker serial_blur(const std::shared_ptr<const Picture>& picture) { return SerialBlur(picture); }

}  // namespace numagauge::blur
