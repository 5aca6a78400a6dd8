#include "apps/raytrace/passes.hpp"

#include <algorithm>
#include <cstring>

namespace numagauge::raytrace {
namespace {

constexpr std::size_t kImage = 0;

class RenderPasses : public Passes {
 public:
  RenderPasses(const Stage& stage, const ImageProblem& problem)
      : Passes(stage), problem_(problem), image_(problem.shape()) {}

  void pass() override {
    stage().scheduler.for_each([this](const Worker& worker, Units rows) {
      for (std::size_t y = rows.begin; y < rows.end; ++y)
        render_pixels(image_, y, {0, image_.width}, stage().data.unit(kImage, y, worker.cluster));
    });
  }

  void verify(Trial& /*trial*/) override {
    const auto rows = [this](std::size_t y) { return stage().data.unit(kImage, y, 0); };
    for (std::size_t y = 0; y < image_.height; ++y) problem_.reference().check(y, rows(y));
    problem_.write_output(rows);
  }

 private:
  const ImageProblem& problem_;
  ImageShape image_;
};

}  // namespace

std::unique_ptr<Passes> start_passes(const Stage& stage, const ImageProblem& problem) {
  return std::make_unique<RenderPasses>(stage, problem);
}

}  // namespace numagauge::raytrace
